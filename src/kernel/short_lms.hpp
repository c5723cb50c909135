#pragma once

#include "dsp/window.hpp"
#include "kernel/fxlms.hpp"

namespace antiphase::kernel {

/// LMS, NLMS and leakage with no secondary path and no blocks, straight from the textbook. Up to
/// `kMostWeights`, a whole stretch in one loop is faster than the steps of `Fxlms`, whose calls it
/// has.
template <class T>
class ShortLms {
 public:
  static constexpr Index kMostWeights = 1024;

  explicit ShortLms(const FxlmsOptions& options);

  Index feed(const T* reference, Index count);
  void process(T* output);
  void adapt(const T* error);
  FirMatrix weights() const { return weights_.get(); }
  void set_weights(const FirMatrix& weights) { weights_.set(weights); }
  /// `process` and `adapt` for `count` fed frames, where e = d − y. `error` holds d going in.
  void cancel(T* error, T* output, Index count);

 private:
  static constexpr Index kMostFrames = 512;

  Simd<T> ops_ = simd<T>();
  Index references_, outputs_;
  WindowWeights<T> weights_;
  SlidingRows<T> samples_;
  LmsRun<T> run_;  // its window is that of the next frame
  Buffer<T> mixture_, output_;
};

}  // namespace antiphase::kernel
