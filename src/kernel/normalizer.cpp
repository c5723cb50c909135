#include "kernel/normalizer.hpp"

#include <algorithm>
#include "simd/scalar_rules.hpp"

namespace antiphase::kernel {

template <class T>
Normalizer<T>::Normalizer(Index mics, Index taps, Index block, double eps)
    : mics_(mics),
      taps_(taps),
      block_(block),
      eps_(eps),
      factors_(mics_ * block_),
      starts_(mics_),
      ends_(mics_ * (taps + 1)) {}

template <class T>
void Normalizer<T>::append(const T* powers, Index first, Index count) {
  for (Index m = 0; m < mics_; ++m) {
    const T* power = powers + m * block_;
    double* ends = &ends_[m * (taps_ + 1)];
    double start = starts_[m];
    Index position = position_;
    for (Index t = first; t < first + count; ++t) {
      ends[position++] = power[t];
      start += power[t];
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
