#include <torch/optim/sgd.h>

#include "antiphase/core/error.hpp"
#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType sgd_optimizer() {
  return {.info = {"sgd",
                   "Gradient descent, w ← w − step·g: the LMS update.",
                   {{"momentum", "0", "the share of the last update that is kept"},
                    {"nesterov", "false", "use Nesterov's form of momentum"}}},
          .make = [](const Options& options,
                     const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
            const double beta = options.number("momentum", 0, 0.9999);
            const bool nesterov = options.flag("nesterov");
            if (nesterov && beta == 0)
              refuse("sgd:nesterov needs momentum, as in sgd:nesterov=true,momentum=0.9.");
            const auto settings =
                torch::optim::SGDOptions(context.step).momentum(beta).nesterov(nesterov);
            return make_torch_optimizer<torch::optim::SGD>(context, settings, 2);
          },
          .default_step =
              [](const Options& options, const StepHints& hints) {
                return hints.step * momentum_discount(options);
              },
          .repeats = true,
          .is_gradient_descent = true};
}

}  // namespace antiphase
