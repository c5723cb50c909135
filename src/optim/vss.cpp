#include "antiphase/models/controller.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "optim/kernel_rules.hpp"
#include "optim/step_range.hpp"

namespace antiphase {
namespace {

class VariableStepSgd final : public ObservingOptimizer, public StateInTensors {
 public:
  VariableStepSgd(const std::vector<torch::Tensor>& parameters, double step,
                  kernel::VariableStep rule)
      : ObservingOptimizer(parameters, step),
        rule_(rule),
        step_(torch::full({parameters[0].size(0), 1}, step,
                          parameters[0].options().dtype(torch::kFloat64))) {
    keep("step", step_);
  }

  void observe(const Observation& observation) override {
    error_energy_ = observation.error.detach().to(torch::kFloat64).square().sum(2).mean(1, true);
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    descend(tensors(), step_ * flat_gradient(tensors()));
    step_.copy_(rule_.next(step_, error_energy_));
    return {};
  }

 private:
  kernel::VariableStep rule_;
  torch::Tensor step_, error_energy_;  // [run, 1]
};

}  // namespace

// By default the step is at its most while the error is as loud as the disturbance.
kernel::VariableStep variable_step_rule(const Options& options, const StepContext& context) {
  const double alpha = options.number("alpha", 0, 1);
  const auto [least, most] = step_range(options, context);
  const double energy =
      static_cast<double>(context.mics) * context.levels.disturbance * context.levels.disturbance;
  return {.alpha = alpha,
          .gamma = options.number_or("gamma", (1 - alpha) * most / energy),
          .least = least,
          .most = most};
}

OptimizerType vss_optimizer() {
  return {
      .info = {"vss", "Kwong and Johnston's variable step, from --step: μ ← clip(α·μ + γ·e²).",
               with_step_range({{"alpha", "0.97", "α"},
                                {"gamma", "auto", "γ: (1 − α)·max over the disturbance's power"}})},
      .make = [](const Options& options,
                 const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return std::make_shared<VariableStepSgd>(context.controller.parameters(), context.step,
                                                 variable_step_rule(options, context));
      },
      .default_step = [](const Options& options,
                         const StepHints& hints) { return starting_step(options, hints.boldest); },
      .sets_its_own_rate = true,
      .repeats = true};
}

}  // namespace antiphase
