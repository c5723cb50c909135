#pragma once

#include "dsp/partitioned.hpp"
#include "simd/scalar_rules.hpp"

namespace antiphase::kernel {

/// r(a, n) = X(a)ᵀX(n) for the `span` most recent times a, where X(a) stacks the last N samples of
/// every reference. It slides at 2J a lag: r(a, n) = r(a−1, n−1) + x(a)ᵀx(n) − x(a−N)ᵀx(n−N).
template <class T>
class SlidingCorrelation {
 public:
  /// `span` is a multiple of `kMaxLanes`.
  SlidingCorrelation(Index references, Index taps, Index span, Index block);

  /// Copies the last `count` frames that `history` took.
  void append(const SpectrumHistory<T>& history, Index count);
  /// Moves n to `time` in the current block. Call it for each time in turn.
  void slide(Index time);

  /// r from a = n − span + 1 to a = n, then `kMaxLanes` zeros.
  const T* lags() const { return lags_.data(); }
  /// ‖X(n)‖², which is exactly zero in digital silence.
  T energy() const { return lags_[span_ - 1]; }
  /// One reference at `time` in the current block. Earlier samples precede it.
  const T* samples(Index reference, Index time) const {
    return &samples_[reference * stride_ + past_ + time];
  }

 private:
  void recompute(Index time);

  Simd<T> ops_ = simd<T>();
  Index references_, taps_, span_, block_, past_, stride_;
  Buffer<T> samples_;  // [2J][past + block]: the references, then the same N samples earlier
  Buffer<T> gains_, lags_;
  SlidingSumWatch<T> watch_;
};

}  // namespace antiphase::kernel
