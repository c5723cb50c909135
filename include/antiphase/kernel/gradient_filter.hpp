#pragma once

#include <deque>
#include "antiphase/kernel/convolver.hpp"
#include "antiphase/kernel/descent.hpp"
#include "antiphase/kernel/fxlms.hpp"
#include "antiphase/kernel/window.hpp"

namespace antiphase::kernel {

/// An FIR filter that forms its whole gradient, −Σₘ eₘ·x′ⱼₖₘ, at JKMN a sample. Momentum, Adam and
/// L1 need that: their updates are no sums of past windows, so `Fxlms` cannot take them.
template <class T>
class GradientFilter final : public Filter<T> {
 public:
  /// Of `sizes`, the step, the leakage and the rule are not used.
  GradientFilter(const FxlmsOptions& sizes, const DescentOptions& descent);

  Index feed(const T* reference, Index count) override;
  void process(T* output) override;
  void adapt(const T* error) override;
  FirMatrix weights() const override { return weights_.get(); }
  void set_weights(const FirMatrix& weights) override { weights_.set(weights); }
  void finish() override;
  std::vector<double> memory() const override { return descent_.memory(); }
  void set_memory(std::span<const double> memory) override { descent_.set_memory(memory); }

 private:
  static constexpr Index kMostFrames = 128;

  void filter_references(const T* reference, Index count);
  void descend(Index source);

  Simd<T> ops_ = simd<T>();
  Index references_, sources_, mics_, block_;
  WindowWeights<T> weights_;
  Descent<T> descent_;
  Buffer<T> gradient_, gains_, power_;
  SlidingRows<T> samples_, filtered_;  // x, and x′ as [source][mic]
  // In float64: an FFT leaves rounding noise where x′ should be zero, and Adam would amplify it.
  std::deque<Convolver<double>> paths_;
  std::vector<double> path_input_, path_output_;
  std::optional<Normalizer<T>> normalizer_;
  const T *fed_samples_ = nullptr, *fed_filtered_ = nullptr;
  Index time_ = 0, held_ = 0;  // frames since the last feed, and since the last step
};

}  // namespace antiphase::kernel
