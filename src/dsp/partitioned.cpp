#include "dsp/partitioned.hpp"

#include <algorithm>

namespace antiphase::kernel {

template <class T>
SpectrumHistory<T>::SpectrumHistory(Index channels, Index depth, Index block)
    : channels_(channels),
      depth_(depth),
      block_(block),
      frames_(channels * 2 * block),
      storage_(channels * depth * 2 * block) {
  for (Index slot = 0; slot < channels * depth; ++slot) {
    newest_first_.push_back(&storage_[slot * 2 * block]);
  }
}

template <class T>
void SpectrumHistory<T>::begin_block() {
  for (Index channel = 0; channel < channels_; ++channel) {
    T* frame = &frames_[channel * 2 * block_];
    std::copy_n(frame + block_, block_, frame);
    std::fill_n(frame + block_, block_, T{0});
    const auto newest = newest_first_.begin() + channel * depth_;
    std::rotate(newest, newest + depth_ - 1, newest + depth_);
  }
  filled_ = 0;
}

template <class T>
Index SpectrumHistory<T>::append(Fft<T>& fft, const T* frames, Index count, bool transform) {
  if (filled_ == block_) begin_block();
  count = std::min(count, block_ - filled_);
  for (Index channel = 0; channel < channels_; ++channel) {
    T* frame = &frames_[channel * 2 * block_];
    for (Index t = 0; t < count; ++t) {
      frame[block_ + filled_ + t] = frames[t * channels_ + channel];
    }
    if (transform || filled_ + count == block_)
      fft.forward(frame, frame + block_, newest_first_[channel * depth_]);
  }
  filled_ += count;
  return count;
}

template <class T>
PartitionedFilter<T>::PartitionedFilter(Fft<T>& fft, const FirMatrix& filters)
    : inputs_(filters.inputs),
      partitions_(ceil_div(filters.taps, fft.bins())),
      block_(fft.bins()),
      spectra_(filters.outputs * inputs_ * partitions_ * 2 * block_),
      sum_(2 * block_),
      frame_(2 * block_) {
  for (Index partition = 0; partition < partitions_; ++partition) {
    const FirMatrix part = filters.tap_range(partition * block_, block_);
    const Buffer<T> taps(part.values.begin(), part.values.end());
    for (Index filter = 0; filter < filters.outputs * inputs_; ++filter) {
      set(fft, filter / inputs_, filter % inputs_, partition, &taps[filter * block_]);
    }
  }
}

template <class T>
void PartitionedFilter<T>::set(Fft<T>& fft, Index output, Index input, Index partition,
                               const T* taps) {
  fft.forward(taps, fft.zeros(), spectrum(output, input, partition));
}

template <class T>
const T* PartitionedFilter<T>::apply(Fft<T>& fft, Index output, const SpectrumHistory<T>& history) {
  for (Index input = 0; input < inputs_; ++input) {
    fft.ops().spectral_sum(sum_.data(), input > 0, spectrum(output, input, 0),
                           history.spectra(input), partitions_, block_);
  }
  return sum_as_samples(fft);
}

template <class T>
const T* PartitionedFilter<T>::apply_one(Fft<T>& fft, Index output, Index input,
                                         const SpectrumHistory<T>& history, Index channel) {
  fft.ops().spectral_sum(sum_.data(), false, spectrum(output, input, 0), history.spectra(channel),
                         partitions_, block_);
  return sum_as_samples(fft);
}

template <class T>
const T* PartitionedFilter<T>::sum_as_samples(Fft<T>& fft) {
  fft.inverse(sum_.data(), frame_.data());
  return &frame_[block_];  // the first half has wrapped around
}

template class SpectrumHistory<float>;
template class SpectrumHistory<double>;
template class PartitionedFilter<float>;
template class PartitionedFilter<double>;

}  // namespace antiphase::kernel
