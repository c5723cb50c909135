#include <torch/optim/adamw.h>

#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType adamw_optimizer() {
  return {.info = {"adamw",
                   "Adam with weight decay apart from the gradient (Loshchilov and Hutter, 2019).",
                   adam_options({{"decay", "0.01", "each update also takes step·decay·w"}})},
          .make =
              [](const Options& options, const OptimizerContext& context) {
                return make_torch_optimizer<torch::optim::AdamW>(
                    context,
                    adam_settings<torch::optim::AdamWOptions>(options, context.step)
                        .weight_decay(options.number("decay")),
                    1);
              },
          .default_step = step_over_rms,
          .refines_step = true};
}

}  // namespace antiphase
