#include <torch/optim/adagrad.h>

#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType adagrad_optimizer() {
  return {
      .info =
          {"adagrad",
           "Each weight's gradient over the root of all its squares so far (Duchi et al., 2011).",
           {{"decay", "0", "update t divides the step by 1 + t·decay"},
            {"initial", "0", "the sum of squares to start from"},
            {"eps", "1e-10", "added to the root"}}},
      .make =
          [](const Options& options, const OptimizerContext& context) {
            const auto settings = torch::optim::AdagradOptions(context.step)
                                      .lr_decay(options.number("decay"))
                                      .initial_accumulator_value(options.number("initial"))
                                      .eps(options.number("eps", 1e-30));
            return make_torch_optimizer<torch::optim::Adagrad>(context, settings, 1);
          },
      // Its rate falls as 1/√t. This one meets the best fixed rate halfway through.
      .default_step =
          [](const Options& options, const StepHints& hints) {
            return step_over_rms(options, hints) * std::sqrt(1 + hints.updates / 2);
          }};
}

}  // namespace antiphase
