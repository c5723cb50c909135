#include "antiphase/adapt/step_control.hpp"

#include "antiphase/models/tensors.hpp"
#include "antiphase/optim/observing_optimizer.hpp"

namespace antiphase {

Stepper::Stepper(std::shared_ptr<torch::optim::Optimizer> optimizer, StepControl control)
    : optimizer_(std::move(optimizer)), control_(std::move(control)) {
  if (!control_.schedule) return;
  for (const auto& group : optimizer_->param_groups()) rates.push_back(group.options().get_lr());
}

void Stepper::clip_gradients() const {
  std::vector<torch::Tensor> parameters;
  for (const auto& group : optimizer_->param_groups())
    std::ranges::copy(group.params(), std::back_inserter(parameters));
  const torch::Tensor excess = (flat_gradient(parameters).norm(2, 1) / *control_.clip).clamp_min(1);
  for (const torch::Tensor& parameter : parameters)
    parameter.grad().div_(per_run(excess, parameter));
}

void Stepper::step(Index count) {
  const torch::NoGradGuard no_grad;
  if (control_.clip) clip_gradients();
  for (size_t i = 0; control_.schedule && i < rates.size(); ++i) {
    optimizer_->param_groups()[i].options().set_lr(
        rates[i] * control_.schedule->at(static_cast<double>(frames) / control_.frame_rate));
  }
  frames += count;
  std::vector<torch::Tensor> before = control_.scaled;
  for (torch::Tensor& parameter : before) parameter = parameter.clone();
  optimizer_->step();
  for (size_t i = 0; i < before.size(); ++i) {
    control_.scaled[i].copy_(
        before[i].lerp_(control_.scaled[i], per_run(control_.run_factors, before[i])));
  }
}

}  // namespace antiphase
