#pragma once

#include <torch/types.h>

#include <map>
#include <string>

namespace antiphase {

/// Notices when the plant does not answer Newton's steps as predicted, because Ŝ is further from
/// the truth than was stated or because a path has changed.
///
/// It measures persistence: the share of the error that the last steps should have removed, and
/// that is still there. Noise that the references cannot explain leaves that share near zero.
///
/// Every figure is [run, 1, 1, 1], and none is read on the host.
class BackOff {
 public:
  static constexpr double kChecksInPeriod = 32;

  /// `period` is Newton's unit of time, in frames. `uncontrolled_power` is the mean Σₘd².
  BackOff(const torch::Tensor& weights, double period, double uncontrolled_power);

  /// Takes a block's errors, and how its gradient differs from the one that the past predicted.
  void observe(const torch::Tensor& error, const torch::Tensor& surprise);
  void moved(const torch::Tensor& change) { moving_ += change; }

  /// Measures the persistence, if a check is due. Newton's memory holds `frames` and follows `age`.
  /// Returns the age, which is reduced where the past no longer describes the plant.
  torch::Tensor check(const torch::Tensor& frames, const torch::Tensor& age);

  /// The further weight of Σy² that the persistence calls for, as a share of the paths' gain.
  const torch::Tensor& effort() const { return effort_; }

  /// Under the names that checkpoints store.
  std::map<std::string, torch::Tensor*> state();

 private:
  double period_, uncontrolled_power_;
  torch::Tensor waiting_;  // frames since the last check, on the host
  torch::Tensor persistence_, error_power_, effort_;
  torch::Tensor errors_, surprise_, moving_;  // sums since the last check
  torch::Tensor last_move_;
};

}  // namespace antiphase
