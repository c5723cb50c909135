#include "antiphase/kernel/normalizer.hpp"

#include <algorithm>
#include "antiphase/kernel/scalar_rules.hpp"

namespace antiphase::kernel {

template <class T>
Normalizer<T>::Normalizer(Fft<T>& fft, const FirMatrix& estimate, Index references, Index taps,
                          double eps)
    : references_(references),
      sources_(estimate.inputs),
      mics_(estimate.outputs),
      taps_(taps),
      block_(fft.bins()),
      eps_(eps),
      estimate_(fft, estimate),
      power_(block_),
      factors_(mics_ * block_),
      starts_(mics_),
      ends_(mics_ * (taps + 1)) {}

template <class T>
void Normalizer<T>::append(Fft<T>& fft, const SpectrumHistory<T>& history, Index count) {
  for (Index m = 0; m < mics_; ++m) {
    std::ranges::fill(power_, T{0});
    for (Index k = 0; k < sources_; ++k) {
      for (Index j = 0; j < references_; ++j) {
        fft.ops().add_squares(power_.data(), estimate_.apply_one(fft, m, k, history, j), block_);
      }
    }
    double* ends = &ends_[m * (taps_ + 1)];
    double start = starts_[m];
    Index position = position_;
    for (Index t = history.filled() - count; t < history.filled(); ++t) {
      ends[position++] = power_[t];
      start += power_[t];
      factors_[m * block_ + t] = static_cast<T>(normalizing_factor(start + ends[position], eps_));
      if (position < taps_) continue;
      while (--position > 0) ends[position] += ends[position + 1];
      start = 0;
    }
    starts_[m] = start;
  }
  position_ = (position_ + count) % taps_;
}

template class Normalizer<float>;
template class Normalizer<double>;

}  // namespace antiphase::kernel
