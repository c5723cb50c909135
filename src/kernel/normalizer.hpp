#pragma once

#include <vector>
#include "simd/simd.hpp"

namespace antiphase::kernel {

/// McFxNLMS's factor for each microphone, 1 / (ε + Σⱼₖ ‖x′ⱼₖₘ‖²), over the last N samples.
template <class T>
class Normalizer {
 public:
  Normalizer(Index mics, Index taps, Index block, double eps);

  /// Works out the factors of `count` frames from `first`, given Σⱼₖ x′² as [mic][block].
  void append(const T* powers, Index first, Index count);
  T factor(Index mic, Index time) const { return factors_[mic * block_ + time]; }

 private:
  Index mics_, taps_, block_;
  double eps_;
  Buffer<T> factors_;

  // Time is cut into stretches of N. A window is the start of the current stretch plus the end of
  // the last one, so nothing is ever subtracted and the sum cannot drift.
  Index position_ = 0;
  std::vector<double> starts_;  // [mic]
  std::vector<double> ends_;    // [mic][N + 1]: powers before `position_`, sums of the end after it
};

}  // namespace antiphase::kernel
