#pragma once

#include <torch/optim/optimizer.h>

#include <cmath>

#include "antiphase/models/controller.hpp"
#include "antiphase/optim/optimizer_type.hpp"

namespace antiphase {

/// The rate of a group, given the rate of gains. Parameters that are no gains are of size one, so
/// their rate lacks the gain's unit: squared for gradient descent (`power` 2), and once for the
/// methods that divide by the gradient's size (`power` 1).
inline double group_step(const ParameterGroup& group, const OptimizerContext& context, int power) {
  return group.step.value_or(
      group.are_gains ? context.step : context.step / std::pow(context.levels.gain(), power));
}

/// The default step of a method that divides by the gradient's RMS plus `eps`: partway down,
/// it then moves as gradient descent does.
inline double step_over_rms(const Options& options, const StepHints& hints) {
  return hints.step * (hints.gradient + options.number("eps"));
}

/// Momentum multiplies a steady gradient by 1/(1 − β), and its lag costs stability.
inline double momentum_discount(const Options& options) {
  const double momentum = options.number("momentum", 0, 0.9999);
  return (1 - momentum) / (1 + momentum);
}

/// What Adam and AdamW share.
inline std::vector<OptionInfo> adam_options(std::vector<OptionInfo> own) {
  own.insert(own.end(), {{"beta1", "0.9", "the memory of the mean"},
                         {"beta2", "0.999", "the memory of the mean square"},
                         {"eps", "1e-8", "added to the RMS"},
                         {"amsgrad", "false", "divide by the largest RMS so far"}});
  return own;
}

template <class Settings>
Settings adam_settings(const Options& options, double step) {
  return Settings(step)
      .betas({options.number("beta1", 0, 0.999999), options.number("beta2", 0, 0.999999)})
      .eps(options.number("eps", 1e-30))
      .amsgrad(options.flag("amsgrad"));
}

/// One of LibTorch's optimizers over the controller's groups, each at its own rate.
template <class Optimizer, class Settings>
std::shared_ptr<torch::optim::Optimizer> make_torch_optimizer(const OptimizerContext& context,
                                                              const Settings& settings, int power) {
  const std::vector<ParameterGroup> groups = context.controller.groups();
  std::vector<torch::optim::OptimizerParamGroup> lists;
  lists.reserve(groups.size());
  for (const ParameterGroup& group : groups) lists.emplace_back(group.tensors);
  const auto optimizer = std::make_shared<Optimizer>(lists, settings);
  // Set afterwards: the constructor takes a group's rate for unset if it equals LibTorch's default.
  for (size_t i = 0; i < groups.size(); ++i)
    optimizer->param_groups()[i].options().set_lr(group_step(groups[i], context, power));
  return optimizer;
}

}  // namespace antiphase
