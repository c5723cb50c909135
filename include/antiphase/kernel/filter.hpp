#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase::kernel {

/// A hand-written adaptive filter for one run. Like `AdaptiveFilter`, it sees only x and e.
///
/// Call `feed`, then `process` and `adapt` in turn for each frame that it took.
/// None of the three allocates.
template <class T>
class Filter {
 public:
  virtual ~Filter() = default;

  /// Offers `count` frames of [time, reference], and returns how many it took: at least one.
  /// Looking ahead only saves time; no output depends on a later frame.
  virtual Index feed(const T* reference, Index count) = 0;
  /// Writes the K outputs for the next frame.
  virtual void process(T* output) = 0;
  /// Learns from the M errors of that frame.
  virtual void adapt(const T* error) = 0;
  /// `process` and `adapt` for `count` fed frames, where e = d − y. `error` holds d going in.
  /// Returns false, and does nothing, unless that is faster than a frame at a time.
  virtual bool cancel(T* /*error*/, T* /*output*/, Index /*count*/) { return false; }
  /// Takes the step of a last, incomplete block.
  virtual void finish() {}

  /// [source, reference, tap]
  virtual FirMatrix weights() const = 0;
  /// Call it between blocks, with no frame fed and not yet processed.
  virtual void set_weights(const FirMatrix& weights) = 0;

  /// What it has learnt beside the weights, such as a step or a covariance.
  virtual std::vector<double> memory() const { return {}; }
  virtual void set_memory(std::span<const double> /*memory*/) {}
};

}  // namespace antiphase::kernel
