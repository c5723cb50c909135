#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType correntropy_loss() {
  return {{"correntropy",
           "sigma²·(1 − exp(−½·e²/sigma²)): large errors count for nothing.",
           {{"sigma", "auto", "the kernel's width: twice the disturbance's typical size"}}},
          [](const Options& options, const LossContext& context) {
            return make_loss([sigma = context.scale(options, "sigma", 2)](const LossInput& input) {
              return (input.error.square() / (-2 * sigma * sigma)).expm1().sum() * (-sigma * sigma);
            });
          }};
}

}  // namespace antiphase
