#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType huber_loss() {
  return {{"huber",
           "½·e² up to delta, and linear beyond.",
           {{"delta", "auto", "the knee: the disturbance's typical size"}}},
          [](const Options& options, const LossContext& context) {
            return make_pointwise_loss([delta = context.scale(options, "delta")](const auto& e) {
              const auto clipped = clamp(e, -delta, delta);
              return clipped * (e - clipped / 2);
            });
          }};
}

}  // namespace antiphase
