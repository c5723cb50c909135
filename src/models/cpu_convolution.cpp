#include "models/cpu_convolution.hpp"
#include <ATen/Dispatch.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>
#include <map>
#include "dsp/fft.hpp"

namespace antiphase {
namespace {

// Channels are moved this many at a time, so that a cache line of [time, channel] is met once.
constexpr Index kChannelGroup = 16;

template <class T>
struct Transformer {
  explicit Transformer(Index bins)
      : fft(bins),
        stride(2 * bins + kernel::kMaxLanes),
        frames(kChannelGroup * stride),
        sum(2 * bins) {}

  static Transformer& of(Index bins) {
    thread_local std::map<Index, Transformer> known;
    return known.try_emplace(bins, bins).first->second;
  }

  kernel::Fft<T> fft;
  Index stride;
  kernel::Buffer<T> frames, sum;
};

// Calls `work(transformer, run, first, count)` for each group of channels of each run.
template <class Work>
void for_each_group(const torch::Tensor& signal, Index bins, const Work& work) {
  const Index channels = signal.size(2), groups = ceil_div(channels, kChannelGroup);
  AT_DISPATCH_FLOATING_TYPES(signal.scalar_type(), "cpu_convolve", [&] {
    at::parallel_for(0, signal.size(0) * groups, 1, [&](Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index first = task % groups * kChannelGroup;
        work(Transformer<scalar_t>::of(bins), task / groups, first,
             std::min(kChannelGroup, channels - first));
      }
    });
  });
}

// [run, time, channel] to [run, channel, 2·bins].
torch::Tensor to_spectra(const torch::Tensor& signal, Index bins, bool reversed) {
  const torch::Tensor spectra =
      torch::empty({signal.size(0), signal.size(2), 2 * bins}, signal.options());
  const Index length = signal.size(1), time_step = signal.stride(1),
              channel_step = signal.stride(2);
  for_each_group(
      signal, bins, [&]<class T>(Transformer<T>& with, Index run, Index first, Index count) {
        const T* from = signal.const_data_ptr<T>() + run * signal.stride(0) + first * channel_step;
        const Index used = length <= bins ? bins : 2 * bins;
        for (Index start = 0; start < length; start += 64) {
          for (Index c = 0; c < count; ++c) {
            T* frame = &with.frames[c * with.stride];
            for (Index t = start; t < std::min(start + 64, length); ++t)
              frame[reversed ? length - 1 - t : t] = from[t * time_step + c * channel_step];
          }
        }
        T* to = spectra.data_ptr<T>() + (run * signal.size(2) + first) * 2 * bins;
        for (Index c = 0; c < count; ++c) {
          T* frame = &with.frames[c * with.stride];
          std::fill(frame + length, frame + used, T{0});
          with.fft.forward(frame, used == bins ? with.fft.zeros() : frame + bins,
                           to + c * 2 * bins);
        }
      });
  return spectra;
}

// Which samples of a convolution are wanted.
struct Stretch {
  Index first, length;
  bool reversed;
};

// [run, time, channel], where a channel is the sum over `terms` of the spectra of `a` and `b` that
// `pair(channel, term)` names, multiplied. One run of `a` may serve all of `b`.
template <class Pair>
torch::Tensor from_products(const torch::Tensor& a, const torch::Tensor& b, Index channels,
                            Index terms, Stretch wanted, const Pair& pair) {
  const torch::Tensor signal = torch::empty({b.size(0), wanted.length, channels}, b.options());
  const Index size = b.size(2);
  for_each_group(signal, size / 2,
                 [&]<class T>(Transformer<T>& with, Index run, Index first, Index count) {
                   const T *left = a.const_data_ptr<T>() + run % a.size(0) * a.stride(0),
                           *right = b.const_data_ptr<T>() + run * b.stride(0);
                   for (Index c = 0; c < count; ++c) {
                     for (Index term = 0; term < terms; ++term) {
                       const auto [of_a, of_b] = pair(first + c, term);
                       const T* other = right + of_b * size;
                       with.fft.ops().spectral_sum(with.sum.data(), term > 0, left + of_a * size,
                                                   &other, 1, size / 2);
                     }
                     with.fft.inverse(with.sum.data(), &with.frames[c * with.stride]);
                   }
                   T* to = signal.data_ptr<T>() + run * wanted.length * channels + first;
                   for (Index start = 0; start < wanted.length; start += 64) {
                     for (Index c = 0; c < count; ++c) {
                       const T* frame = &with.frames[c * with.stride + wanted.first];
                       for (Index t = start; t < std::min(start + 64, wanted.length); ++t)
                         to[t * channels + c] = frame[wanted.reversed ? wanted.length - 1 - t : t];
                     }
                   }
                 });
  return signal;
}

// With h the taps newest first, y = h∗x. With g̃ the output's gradient backwards in time, the
// gradient of x is h∗g̃ backwards, and that of the taps is a stretch of x∗g̃.
struct FftConvolution : torch::autograd::Function<FftConvolution> {
  static torch::Tensor output(const torch::Tensor& x, const torch::Tensor& h, Index frames,
                              Index taps) {
    const Index inputs = x.size(1), outputs = h.size(1) / inputs;
    return from_products(h, x, outputs, inputs, {taps - 1, frames - taps + 1, false},
                         [&](Index k, Index j) { return std::pair(j * outputs + k, j); });
  }

  static torch::Tensor forward(torch::autograd::AutogradContext* context,
                               const torch::Tensor& window, const torch::Tensor& taps,
                               const torch::Tensor& h) {
    const torch::Tensor x = to_spectra(window, h.size(2) / 2, false);
    const Index length = taps.size(1) / window.size(2);
    context->saved_data = {{"x", x}, {"h", h}, {"taps", length}};
    return output(x, h, window.size(1), length);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const torch::Tensor &x = context->saved_data["x"].toTensor(),
                        &h = context->saved_data["h"].toTensor();
    const Index taps = context->saved_data["taps"].toInt(), count = gradients[0].size(1);
    const Index inputs = x.size(1), outputs = gradients[0].size(2);
    const torch::Tensor g = to_spectra(gradients[0], h.size(2) / 2, true);
    torch::autograd::variable_list results(3);
    if (context->needs_input_grad(0))
      results[0] = from_products(h, g, inputs, outputs, {0, taps - 1 + count, true},
                                 [&](Index j, Index k) { return std::pair(j * outputs + k, k); });
    if (context->needs_input_grad(1)) {
      results[1] = from_products(x, g, inputs * outputs, 1, {count - 1, taps, false},
                                 [&](Index filter, Index) {
                                   return std::pair(filter / outputs, filter % outputs);
                                 })
                       .view({-1, taps * inputs, outputs});
    }
    return results;
  }
};

}  // namespace

torch::Tensor cpu_tap_spectra(const torch::Tensor& taps, Index inputs, Index window_frames) {
  return to_spectra(taps.detach().reshape({taps.size(0), -1, inputs * taps.size(2)}),
                    kernel::fft_bins(ceil_div(window_frames, 2)), true);
}

torch::Tensor cpu_convolve(const torch::Tensor& window, const torch::Tensor& taps,
                           const torch::Tensor& spectra) {
  TORCH_CHECK(window.scalar_type() == taps.scalar_type() &&
                  (taps.size(0) == 1 || taps.size(0) == window.size(0)),
              "convolve cannot filter ", window.toString(), window.sizes(), " by ", taps.toString(),
              taps.sizes());
  const bool recorded =
      (window.requires_grad() || taps.requires_grad()) && torch::GradMode::is_enabled();
  if (recorded) return FftConvolution::apply(window, taps, spectra);
  return FftConvolution::output(to_spectra(window, spectra.size(2) / 2, false), spectra,
                                window.size(1), taps.size(1) / window.size(2));
}

}  // namespace antiphase
