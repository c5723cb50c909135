#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType huber_loss() {
  return {{"huber",
           "½·e² up to delta, and linear beyond.",
           {{"delta", "auto", "the knee: the disturbance's typical size"}}},
          [](const Options& options, const LossContext& context) {
            return make_loss([delta = context.scale(options, "delta")](const LossInput& input) {
              return torch::huber_loss(input.error, torch::zeros_like(input.error),
                                       at::Reduction::Sum, delta);
            });
          }};
}

}  // namespace antiphase
