#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType correntropy_loss() {
  return {{"correntropy",
           "sigma²·(1 − exp(−½·e²/sigma²)): large errors count for nothing.",
           {{"sigma", "auto", "the kernel's width: twice the disturbance's typical size"}}},
          [](const Options& options, const LossContext& context) {
            return make_pointwise_loss([sigma = context.scale(options, "sigma", 2)](const auto& e) {
              return expm1(square(e) / (-2 * sigma * sigma)) * (-sigma * sigma);
            });
          }};
}

}  // namespace antiphase
