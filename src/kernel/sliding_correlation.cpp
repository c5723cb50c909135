#include "kernel/sliding_correlation.hpp"

#include <algorithm>

namespace antiphase::kernel {

template <class T>
SlidingCorrelation<T>::SlidingCorrelation(Index references, Index taps, Index span, Index block)
    : references_(references),
      taps_(taps),
      span_(span),
      block_(block),
      past_(round_up(span + taps, kMaxLanes)),
      stride_(past_ + block + kMaxLanes),
      samples_(2 * references * stride_),
      gains_(2 * references),
      lags_(span + kMaxLanes) {}

template <class T>
void SlidingCorrelation<T>::append(const SpectrumHistory<T>& history, Index count) {
  const Index first = history.filled() - count;
  for (Index j = 0; j < references_; ++j) {
    T* entering = &samples_[j * stride_ + past_];
    T* leaving = entering + references_ * stride_;
    if (first == 0) {
      std::copy(entering + block_ - past_, entering + block_, entering - past_);
      std::copy(leaving + block_ - span_, leaving + block_, leaving - span_);
    }
    std::copy_n(history.block(j) + first, count, entering + first);
    std::copy_n(entering + first - taps_, count, leaving + first);
  }
}

template <class T>
void SlidingCorrelation<T>::slide(Index time) {
  for (Index j = 0; j < references_; ++j) {
    gains_[j] = *samples(j, time);
    gains_[references_ + j] = -*samples(references_ + j, time);
  }
  ops_.add_scaled(lags_.data(), samples(0, time + 1 - span_), stride_, 2 * references_,
                  gains_.data(), span_);
  if (watch_.is_stale(energy(), taps_)) recompute(time);
}

template <class T>
void SlidingCorrelation<T>::recompute(Index time) {
  std::ranges::fill(lags_, T{0});
  for (Index j = 0; j < references_; ++j) {
    const T* window = samples(j, time + 1 - taps_);
    ops_.add_scaled(lags_.data(), window + 1 - span_, 1, taps_, window, span_);
  }
  watch_ = {energy()};
}

template class SlidingCorrelation<float>;
template class SlidingCorrelation<double>;

}  // namespace antiphase::kernel
