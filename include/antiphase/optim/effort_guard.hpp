#pragma once

#include <torch/types.h>

#include <map>
#include <string>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Sets the weight β of Σy² in Newton's cost, from the signals alone.
///
/// Where Ŝ is weak, an error Δ in it can turn the gradient round. A β of |Δ|²/4 is safe, but costs
/// tens of decibels when Ŝ is right. So β is the sum of what each of three signs asks for:
///  - a share of Σe²/Σy². An error in Ŝ leaks Δ·y into e, so this rises with it;
///  - an alarm, when each step is followed by a gradient that asks for the same step again: the
///    plant is not answering as Ŝ says, or has changed. The alarm also shortens the memory;
///  - whatever holds the loudest source under its limit.
///
/// Every figure is [run, 1, 1, 1], and none is read on the host.
class EffortGuard {
 public:
  static constexpr double kChecksInPeriod = 32;

  /// `period` is about a second, in frames. `least` is a floor on β, over the paths' gain.
  EffortGuard(const torch::Tensor& weights, double period, double least, double most_power);

  /// A block's errors [run, T, mic], and the gradient of their cost.
  void observe(const torch::Tensor& error, const torch::Tensor& gradient);
  /// β. `effort_gradient` is that of ½Σy² over a memory of `frames` frames.
  torch::Tensor weight(const torch::Tensor& weights, const torch::Tensor& effort_gradient,
                       const torch::Tensor& frames, double path_gain);
  void moved(const torch::Tensor& change) { moving_ += change; }

  /// Frames since the start, or about since the last alarm.
  const torch::Tensor& age() const { return age_; }
  std::map<std::string, torch::Tensor*> state();

 private:
  void check_persistence(const torch::Tensor& frames);

  double period_, least_, most_power_;
  double count_ = 0;       // frames in the latest block
  torch::Tensor waiting_;  // frames since the last check, on the host
  torch::Tensor age_, error_power_, weight_, alarm_, restraint_, persistence_;
  torch::Tensor errors_, gradient_, moving_;  // Σe², the gradient and the move since the last check
  torch::Tensor last_move_;
};

}  // namespace antiphase
