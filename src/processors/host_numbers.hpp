#pragma once

#include "antiphase/adapt/adaptive_filter.hpp"

namespace antiphase {

/// The numbers that a filter's optimizer works out on the host for each step: the learning rates,
/// their schedule, and what LibTorch's optimizers make of their count of steps, such as Adam's bias
/// corrections. Here they are worked out again from a clock in a tensor, so that a compiled step
/// can carry them along. The recorded values decide which is used where.
class HostNumbers {
 public:
  /// Sets the filter's counts back to zero, where every number changes most clearly from step to
  /// step. `clock` starts at zero too. `filter` must outlive this.
  HostNumbers(AdaptiveFilter& filter, Index block);

  /// Whether every number of this optimizer's is here.
  static bool knows(const torch::optim::Optimizer& optimizer);

  /// Moves the clock on by a step, and gives that step's numbers.
  std::vector<torch::Tensor> next();
  /// Changes every learning rate, and the next call changes them back.
  void change_rates();
  /// Gives the filter the counts of such a clock.
  void set_counts(const std::vector<double>& counts);

  /// The frames learnt from, and the steps taken.
  const torch::Tensor clock = torch::zeros({2}, torch::kFloat64);
  /// What it should read for the filter as that was given.
  std::vector<double> first_counts;

 private:
  struct Group {
    torch::optim::OptimizerOptions* options;
    torch::Tensor rate;
    double other_rate;
  };

  AdaptiveFilter& filter_;
  Index block_;
  std::vector<torch::optim::Optimizer*> optimizers_;
  std::vector<Group> groups_;
};

}  // namespace antiphase
