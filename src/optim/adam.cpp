#include <torch/optim/adam.h>

#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType adam_optimizer() {
  return {.info = {"adam", "Adam (Kingma and Ba, 2015): each weight's mean gradient over its RMS.",
                   adam_options({})},
          .make =
              [](const Options& options, const OptimizerContext& context) {
                return make_torch_optimizer<torch::optim::Adam>(
                    context, adam_settings<torch::optim::AdamOptions>(options, context.step), 1);
              },
          .default_step = step_over_rms,
          .refines_step = true};
}

}  // namespace antiphase
