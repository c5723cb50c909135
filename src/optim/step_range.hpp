#pragma once

#include "antiphase/optim/optimizer_type.hpp"

/// The options `min` and `max`, which the optimizers with a variable step share.
namespace antiphase {

struct StepRange {
  double least, most;
};

/// An optimizer's own options, followed by those two.
std::vector<OptionInfo> with_step_range(std::vector<OptionInfo> own);

StepRange step_range(const Options& options, const StepContext& context);

/// The step to start from, so that a `max` that follows the step comes to `greatest`.
double starting_step(const Options& options, double greatest);

}  // namespace antiphase
