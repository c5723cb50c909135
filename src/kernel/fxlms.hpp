#pragma once

#include <optional>
#include <vector>

#include "antiphase/kernel/fxlms_options.hpp"
#include "dsp/partitioned.hpp"
#include "kernel/normalizer.hpp"
#include "kernel/sliding_correlation.hpp"

namespace antiphase::kernel {

/// McFxLMS, McFxNLMS and leakage with the textbook loop's numbers, at KML a sample instead of
/// JKM(N + L). docs/methods.md derives it.
///
/// The update only ever adds multiples of past reference windows, so the weights are kept as
/// wₖ = w̃ₖ + Σₐ cₖ(a)·X(a), and the output is yₖ(n) = w̃ₖᵀX(n) + Σₐ cₖ(a)·r(a, n).
/// Once a fold (a block of the FFT), the oldest coefficients c move into the settled weights w̃.
///
/// Call `feed`, then `process` and `adapt` in turn for each frame that it took. Within a block,
/// `process` may run ahead of `adapt`. None of the three allocates.
template <class T>
class Fxlms {
 public:
  explicit Fxlms(const FxlmsOptions& options);

  /// Offers `count` frames of [time, reference], and returns how many it took: at least one.
  Index feed(const T* reference, Index count);
  /// Writes the K outputs for the next frame, and learns from the M errors of that frame.
  void process(T* output);
  void adapt(const T* error);
  /// Takes the step of a last, incomplete block.
  void finish();

  /// [source, reference, tap]. Set them between blocks, with no frame fed and not yet processed.
  FirMatrix weights() const;
  void set_weights(const FirMatrix& weights);
  /// What it has learnt beside the weights: the state of a rule for the step.
  std::vector<double> memory() const;
  void set_memory(std::span<const double> memory);

  double step() const { return step_; }
  /// The factors 1/(ε + ‖x′‖²) as [time][mic], for frames of the block that await their errors.
  const T* normalizing_factors() const { return held_.data(); }
  /// Multiplies the weights by `factor` without allocating. Zero also clears NaN.
  void scale_weights(double factor);

 private:
  void filter_by_fft();
  void filter_directly(Index time);
  void take_step();
  void adapt_step_to_gradients(const GradientAdaptiveStep& rule);
  void fold();
  T* pending(Index source) { return &pending_[source * pending_stride_]; }

  Index references_, sources_, mics_, taps_, path_taps_, block_;
  double step_, l2_;
  StepRule rule_;
  Fft<T> fft_;
  Index fold_;   // samples between folds
  Index delay_;  // age at which a coefficient is final, in whole folds
  Index path_stride_, pending_stride_;

  Buffer<T> estimate_;  // [source][mic][tap, oldest first]
  Buffer<T> settled_;   // w̃ as [source][reference][tap]
  PartitionedFilter<T> settled_filter_;
  Buffer<T> settled_output_;  // w̃ᵀX as [source][time]
  double settled_scale_ = 1;  // what leakage has left of w̃ since the last fold
  Buffer<T> pending_;         // c as [source][delay + fold]
  Buffer<T> audible_;         // beside c: 0 where X(a) is all zeros, else 1

  SpectrumHistory<T> history_;
  SlidingCorrelation<T> correlation_;
  Buffer<T> reversed_;  // w̃ as [reference][source][tap, oldest first], once it is needed in a fold
  bool reversed_is_current_ = false;
  std::optional<Normalizer<T>> normalizer_;
  std::optional<PartitionedFilter<T>> estimate_filter_;
  Buffer<T> power_, filtered_;  // Σⱼₖ x′² as [mic][time], and one frame of x′ or y

  Buffer<T> held_;  // the normalised e of the current block, as [time][mic]
  Buffer<T> last_held_;
  double held_energy_ = 0;  // its Σe²

  Index held_count_ = 0, played_count_ = 0;  // frames of the block adapted to, and processed
  Index time_ = 0;                           // frames processed since the last fold
  Buffer<T> coefficients_, product_, change_;
};

}  // namespace antiphase::kernel
