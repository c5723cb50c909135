#pragma once

#include <torch/types.h>

#include <map>
#include <string>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Sets the weight β of Σy² in Newton's cost, from the signals alone.
///
/// Where Ŝ is weak, an error Δ in it can turn the gradient round. A β of |Δ|²/4 is safe, but costs
/// tens of decibels when Ŝ is right. So β is the sum of what four signs ask for:
///  - Σe²/Σy², since Δ·y leaks into e;
///  - an error that is hardly quieter than with control off;
///  - an alarm, when each step is followed by a gradient that asks for the same step again: the
///    plant is not answering as Ŝ says, or has changed;
///  - a source that is louder than its limit.
///
/// Every figure is [run, 1, 1, 1], and none is read on the host.
class EffortGuard {
 public:
  static constexpr double kChecksInPeriod = 32;

  struct Settings {
    /// About a second, in frames.
    double period;
    /// Whether it heeds the first three signs.
    bool wary;
    /// A floor on β, over the paths' gain.
    double least;
    double most_power;
    /// Σₘd² over the mean x², with control off.
    double open_gain;
  };

  EffortGuard(const torch::Tensor& weights, const Settings& settings);

  /// A block's references and errors, and how its gradient differs from what was expected.
  void observe(const torch::Tensor& reference, const torch::Tensor& error,
               const torch::Tensor& surprise);
  /// β over the paths' gain. `powers` is each source's mean y², and the memory holds `frames`.
  torch::Tensor weight(const torch::Tensor& powers, const torch::Tensor& frames, double path_gain);
  void moved(const torch::Tensor& change) { moving_ += change; }

  /// Frames since the start. A strong alarm takes it back, and so shortens the memory.
  const torch::Tensor& age() const { return age_; }
  std::map<std::string, torch::Tensor*> state();

 private:
  void check_persistence(const torch::Tensor& frames);
  double fading(double frames, double periods) const {
    return -std::expm1(-frames / (periods * settings_.period));
  }

  Settings settings_;
  torch::Tensor waiting_;  // frames since the last check, on the host
  torch::Tensor age_, error_power_, reference_power_, persistence_, alarm_, restraint_;
  torch::Tensor errors_, surprise_, moving_;  // sums since the last check
  torch::Tensor last_move_;
  torch::Tensor left_, depth_;  // Σe² over Σd², and its recent best in bels
};

}  // namespace antiphase
