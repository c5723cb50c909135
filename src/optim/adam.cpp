#include <torch/optim/adam.h>

#include "antiphase/optim/torch_optimizer.hpp"

namespace antiphase {

OptimizerType adam_optimizer() {
  return {
      {"adam",
       "Adam (Kingma and Ba, 2015): each weight's mean gradient over its RMS.",
       {{"beta1", "0.9", "the memory of the mean"},
        {"beta2", "0.999", "the memory of the mean square"},
        {"eps", "1e-8", "added to the RMS"},
        {"amsgrad", "false", "divide by the largest RMS so far"}}},
      [](const Options& options,
         const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return make_torch_optimizer<torch::optim::Adam>(
            context,
            torch::optim::AdamOptions(context.step)
                .betas({options.number("beta1", 0, 0.999999), options.number("beta2", 0, 0.999999)})
                .eps(options.number("eps", 1e-30))
                .amsgrad(options.flag("amsgrad")),
            1);
      },
      [](const Options& options, const StepHints& hints) {
        return hints.step * (hints.gradient + options.number("eps"));
      }};
}

}  // namespace antiphase
