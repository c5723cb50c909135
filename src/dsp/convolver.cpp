#include "dsp/convolver.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase::kernel {

template <class T>
Convolver<T>::Convolver(const FirMatrix& filters, Index block)
    : inputs_(filters.inputs),
      outputs_(filters.outputs),
      fft_(fft_bins(block)),
      filter_(fft_, filters),
      history_(inputs_, filter_.partitions(), fft_.bins()) {}

template <class T>
template <class Sample>
void Convolver<T>::process(const Sample* in, Index count, Sample* out) {
  const T* frames = nullptr;
  if constexpr (std::is_same_v<Sample, T>) {
    frames = in;
  } else {
    narrowed_.assign(in, in + count * inputs_);
    frames = narrowed_.data();
  }
  for (Index done = 0; done < count;) {
    const Index taken = history_.append(fft_, frames + done * inputs_, count - done);
    for (Index output = 0; output < outputs_; ++output) {
      const T* block = filter_.apply(fft_, output, history_) + history_.filled() - taken;
      for (Index t = 0; t < taken; ++t) out[(done + t) * outputs_ + output] = block[t];
    }
    done += taken;
  }
}

// The head costs B a sample and the tail about 4L/B, so they balance near B = 2√L.
template <class T>
LoopConvolver<T>::LoopConvolver(const FirMatrix& filters)
    : inputs_(filters.inputs),
      outputs_(filters.outputs),
      block_(fft_bins(std::lround(2 * std::sqrt(filters.taps)))),
      head_taps_(std::min(block_, filters.taps)),
      head_length_(round_up(head_taps_ * inputs_, ops_.lanes)),
      head_(outputs_ * head_length_),
      recent_(2 * block_ * inputs_ + kMaxLanes),
      ahead_(block_ * outputs_),
      sums_(outputs_) {
  for (Index output = 0; output < outputs_; ++output) {
    for (Index input = 0; input < inputs_; ++input) {
      for (Index tap = 0; tap < head_taps_; ++tap) {
        head_[output * head_length_ + (head_taps_ - 1 - tap) * inputs_ + input] =
            static_cast<T>(filters(output, input, tap));
      }
    }
  }
  if (filters.taps > block_)
    tail_.emplace(filters.tap_range(block_, filters.taps - block_), block_);
}

template <class T>
template <class Sample>
void LoopConvolver<T>::process(const Sample* in, Index count, Sample* out) {
  T* block = &recent_[block_ * inputs_];
  for (; count > 0; --count, in += inputs_, out += outputs_) {
    for (Index input = 0; input < inputs_; ++input)
      block[time_ * inputs_ + input] = static_cast<T>(in[input]);
    ops_.dots(sums_.data(), head_.data(), head_length_, outputs_,
              block + (time_ + 1 - head_taps_) * inputs_, head_length_);
    for (Index output = 0; output < outputs_; ++output)
      out[output] = sums_[output] + ahead_[time_ * outputs_ + output];
    if (++time_ < block_) continue;
    if (tail_) tail_->process(block, block_, ahead_.data());
    std::copy_n(block, block_ * inputs_, recent_.data());
    time_ = 0;
  }
}

template class Convolver<float>;
template class Convolver<double>;
template void Convolver<float>::process(const float*, Index, float*);
template void Convolver<float>::process(const double*, Index, double*);
template void Convolver<double>::process(const double*, Index, double*);
template class LoopConvolver<float>;
template class LoopConvolver<double>;
template void LoopConvolver<float>::process(const float*, Index, float*);
template void LoopConvolver<float>::process(const double*, Index, double*);
template void LoopConvolver<double>::process(const double*, Index, double*);

}  // namespace antiphase::kernel
