#pragma once

#include "antiphase/kernel/fxlms.hpp"
#include "antiphase/kernel/window.hpp"

namespace antiphase::kernel {

/// LMS, NLMS and leakage with no secondary path and no blocks, straight from the textbook. Up to
/// `kMostWeights`, a whole stretch in one loop is faster than the steps of `Fxlms`.
template <class T>
class ShortLms final : public Filter<T> {
 public:
  static constexpr Index kMostWeights = 1024;

  explicit ShortLms(const FxlmsOptions& options);

  Index feed(const T* reference, Index count) override;
  void process(T* output) override;
  void adapt(const T* error) override;
  FirMatrix weights() const override { return weights_.get(); }
  void set_weights(const FirMatrix& weights) override { weights_.set(weights); }
  bool cancel(T* error, T* output, Index count) override;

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
