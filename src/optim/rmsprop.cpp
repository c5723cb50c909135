#include <torch/optim/rmsprop.h>

#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType rmsprop_optimizer() {
  return {.info = {"rmsprop",
                   "Each weight's gradient over its recent RMS.",
                   {{"alpha", "0.99", "the memory of the mean square"},
                    {"momentum", "0", "the share of the last update that is kept"},
                    {"centered", "false", "divide by the standard deviation instead"},
                    {"eps", "1e-8", "added to the RMS"}}},
          .make =
              [](const Options& options, const OptimizerContext& context) {
                const auto settings = torch::optim::RMSpropOptions(context.step)
                                          .alpha(options.number("alpha", 0, 0.999999))
                                          .momentum(options.number("momentum", 0, 0.9999))
                                          .centered(options.flag("centered"))
                                          .eps(options.number("eps", 1e-30));
                return make_torch_optimizer<torch::optim::RMSprop>(context, settings, 1);
              },
          .default_step =
              [](const Options& options, const StepHints& hints) {
                return step_over_rms(options, hints) * momentum_discount(options);
              },
          .repeats = true};
}

}  // namespace antiphase
