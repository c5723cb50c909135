// Your own optimizer in a comparison with the built-in ones, on a signal in memory, with a report.
#include <antiphase/core/state_in_tensors.hpp>
#include <antiphase/experiment/registry.hpp>
#include <antiphase/experiment/study.hpp>
#include <antiphase/optim/torch_optimizer.hpp>

#include <torch/optim/sgd.h>

#include <iostream>
#include <random>

using namespace antiphase;

// w ← w − step·sign(g). Deriving from StateInTensors
// promises that all which changes is in tensors, so the step is compiled to C.
class SignDescent : public torch::optim::Optimizer, public StateInTensors {
 public:
  SignDescent(const std::vector<torch::Tensor>& parameters, double step)
      : Optimizer(parameters, std::make_unique<torch::optim::SGDOptions>(step)) {}

  torch::Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    for (const auto& group : param_groups()) {
      for (const auto& weights : group.params())
        weights.sub_(weights.grad().sign(), group.options().get_lr());
    }
    return {};
  }

  // Checkpoints call these. An optimizer with a state of its own writes it here.
  void save(torch::serialize::OutputArchive& /*archive*/) const override {}
  void load(torch::serialize::InputArchive& /*archive*/) override {}
};

int main() try {
  registry::add_optimizer(
      {.info = {"sign", "Steps by the sign of the gradient.", {}},
       .make =
           [](const Options&, const OptimizerContext& context) {
             return std::make_shared<SignDescent>(context.controller.parameters(), context.step);
           },
       // It then moves as far as gradient descent does, partway down.
       .default_step = [](const Options&,
                          const StepHints& hints) { return hints.step * hints.gradient; }});

  Signal noise(32000, 1);
  std::mt19937 random(1);
  for (double& sample : noise.values) sample = std::normal_distribution()(random);

  Experiment base;
  base.reference = base.add_array("white noise", {noise.array(), 16000});
  base.channels = "1x1x1";
  base.engine = "compiled";
  const Result result = compare(sweep(base, {{"optimizer", {"sign", "sgd", "rmsprop"}}}),
                                {.folder = "sign-comparison", .overwrite = true});

  for (size_t i = 0; i < result.cases.size(); ++i) {
    std::cout << result.cases[i].name << " on the " << result.cases[i].engine
              << " engine: " << result.outcomes[i].pooled().last.reduction_db() << " dB\n";
  }
  std::cout << "The report is sign-comparison/report.html.\n";
  return result.cases[0].engine == "compiled" && result.outcomes[0].pooled().last.reduction_db() > 6
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
