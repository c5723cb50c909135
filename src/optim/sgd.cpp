#include <torch/optim/sgd.h>

#include "antiphase/core/error.hpp"
#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

kernel::Momentum momentum_rule(const Options& options) {
  const kernel::Momentum rule{options.number("momentum", 0, 0.9999), options.flag("nesterov")};
  if (rule.nesterov && rule.beta == 0)
    refuse("sgd:nesterov needs momentum, as in sgd:nesterov=true,momentum=0.9.");
  return rule;
}

OptimizerType sgd_optimizer() {
  return {.info = {"sgd",
                   "Gradient descent, w ← w − step·g: the LMS update.",
                   {{"momentum", "0", "the share of the last update that is kept"},
                    {"nesterov", "false", "use Nesterov's form of momentum"}}},
          .make = [](const Options& options,
                     const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
            const auto [beta, nesterov] = momentum_rule(options);
            const auto settings =
                torch::optim::SGDOptions(context.step).momentum(beta).nesterov(nesterov);
            return make_torch_optimizer<torch::optim::SGD>(context, settings, 2);
          },
          .default_step =
              [](const Options& options, const StepHints& hints) {
                return hints.step * momentum_discount(options);
              },
          .repeats = true};
}

}  // namespace antiphase
