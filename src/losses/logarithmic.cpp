#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType logarithmic_loss() {
  return {{"log",
           "½·scale²·log(1 + e²/scale²): large errors count for little.",
           {{"scale", "auto", "where it leaves the square: the disturbance's typical size"}}},
          [](const Options& options, const LossContext& context) {
            return make_pointwise_loss([scale = context.scale(options, "scale")](const auto& e) {
              return log1p(square(e / scale)) * (scale * scale / 2);
            });
          }};
}

}  // namespace antiphase
