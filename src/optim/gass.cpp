#include "antiphase/models/controller.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "optim/kernel_rules.hpp"
#include "optim/step_range.hpp"

namespace antiphase {
namespace {

class GradientAdaptiveSgd final : public ObservingOptimizer, public StateInTensors {
 public:
  GradientAdaptiveSgd(const std::vector<torch::Tensor>& parameters, double step,
                      kernel::GradientAdaptiveStep rule)
      : ObservingOptimizer(parameters, step),
        rule_(rule),
        last_gradient_(torch::zeros_like(flatten_runs(parameters), torch::kFloat64)),
        step_(last_gradient_.new_full({last_gradient_.size(0), 1}, step)) {
    keep("gradient", last_gradient_);
    keep("step", step_);
  }

  void forget_signals() override { last_gradient_.zero_(); }

  torch::Tensor step(LossClosure /*closure*/) override {
    const torch::Tensor gradient = flat_gradient(tensors()).to(torch::kFloat64);
    step_.copy_(rule_.next(step_, (gradient * last_gradient_).sum(1, true)));
    descend(tensors(), step_ * gradient);
    last_gradient_.copy_(gradient);
    return {};
  }

 private:
  kernel::GradientAdaptiveStep rule_;
  torch::Tensor last_gradient_, step_;
};

}  // namespace

kernel::GradientAdaptiveStep gradient_adaptive_rule(const Options& options,
                                                    const StepContext& context) {
  const auto [least, most] = step_range(options, context);
  return {.rho = options.number_or("rho", 0.1 * most / context.gradient_energy),
          .least = least,
          .most = most};
}

OptimizerType gass_optimizer() {
  return {
      .info = {"gass", "A gradient-adaptive step, from --step: μ ← clip(μ + ρ·g(n)ᵀg(n−1)).",
               with_step_range({{"rho", "auto", "ρ: 0.1·max over the first gradients' energy"}})},
      .make = [](const Options& options,
                 const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return std::make_shared<GradientAdaptiveSgd>(context.controller.parameters(), context.step,
                                                     gradient_adaptive_rule(options, context));
      },
      .default_step = [](const Options& options,
                         const StepHints& hints) { return starting_step(options, hints.step); },
      .sets_its_own_rate = true,
      .repeats = true};
}

}  // namespace antiphase
