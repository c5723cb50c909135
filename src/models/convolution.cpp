#include "antiphase/models/convolution.hpp"

#include <torch/fft.h>

#include <bit>
#include "compile/recorder.hpp"
#include "models/cpu_convolution.hpp"

namespace antiphase {
namespace {

// A compiled step has no FFT.
bool is_short(Index outputs, Index taps) {
  return std::min(outputs, taps) <= 24 || compile::is_recording();
}

// Consecutive windows overlap in memory, so the regressors are a view.
torch::Tensor convolve_directly(const torch::Tensor& window, const torch::Tensor& taps,
                                Index count) {
  const Index inputs = window.size(2);
  const bool dense = window.stride(2) == 1 && window.stride(1) == inputs;
  const torch::Tensor samples = dense ? window : window.contiguous();
  if (taps.size(1) == inputs) return torch::bmm(samples, taps);
  // Only `unfold` has a plain sum for its gradient, but it takes longer to call.
  if (samples.requires_grad())
    return torch::bmm(samples.flatten(1).unfold(1, taps.size(1), inputs), taps);
  return torch::bmm(samples.as_strided({samples.size(0), count, taps.size(1)},
                                       {samples.stride(0), count == 1 ? taps.size(1) : inputs, 1}),
                    taps);
}

// [run, output, input, frequency]. With the oldest tap first, filtering is a correlation.
torch::Tensor spectrum_of(const torch::Tensor& taps, Index inputs, Index size) {
  return torch::fft::rfft(taps.unflatten(1, {-1, inputs}).permute({0, 3, 2, 1}), size).conj();
}

torch::Tensor convolve_spectra(const torch::Tensor& window, const torch::Tensor& spectrum,
                               Index count, Index size) {
  const torch::Tensor products =
      torch::fft::rfft(window.transpose(1, 2), size).unsqueeze(1) * spectrum;
  const torch::Tensor mixed = window.size(2) == 1 ? products.squeeze(2) : products.sum(2);
  return torch::fft::irfft(mixed, size).narrow(2, 0, count).transpose(1, 2);
}

}  // namespace

Index transform_size(Index length) {
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(length)));
  return 4 * length <= 3 * power ? 3 * power / 4 : power;
}

torch::Tensor convolve(const torch::Tensor& window, const torch::Tensor& taps) {
  const Index length = taps.size(1) / window.size(2);
  const Index count = window.size(1) - length + 1;
  if (is_short(count, length)) return convolve_directly(window, taps, count);
  if (window.is_cpu())
    return cpu_convolve(window, taps, cpu_tap_spectra(taps, window.size(2), window.size(1)));
  return convolve_by_torch_fft(window, taps);
}

torch::Tensor convolve_by_torch_fft(const torch::Tensor& window, const torch::Tensor& taps) {
  const Index size = transform_size(window.size(1)),
              count = window.size(1) - taps.size(1) / window.size(2) + 1;
  return convolve_spectra(window, spectrum_of(taps, window.size(2), size), count, size);
}

torch::Tensor oldest_first(const torch::Tensor& filters) {
  return filters.flip(3).permute({0, 3, 2, 1}).flatten(1, 2).contiguous();
}

FixedFilter::FixedFilter(const torch::Tensor& filters)
    : history_(filters.size(2) - 1),
      // Stored by output: BLAS is faster along long rows.
      taps_(oldest_first(filters.unsqueeze(0)).mT().contiguous().mT()),
      taps_per_run_(taps_) {}

torch::Tensor FixedFilter::operator()(const torch::Tensor& window) {
  const Index count = window.size(1) - history_;
  if (is_short(count, history_ + 1)) {
    if (taps_per_run_.size(0) != window.size(0))
      taps_per_run_ = taps_.expand({window.size(0), -1, -1});
    return convolve_directly(window, taps_per_run_, count);
  }
  const Index size = transform_size(window.size(1));
  torch::Tensor& spectrum = spectra_[size];
  if (window.is_cpu()) {
    if (!spectrum.defined()) spectrum = cpu_tap_spectra(taps_, window.size(2), size);
    return cpu_convolve(window, taps_, spectrum);
  }
  if (!spectrum.defined())
    spectrum = spectrum_of(taps_, window.size(2), size).resolve_conj().contiguous();
  return convolve_spectra(window, spectrum, count, size);
}

}  // namespace antiphase
