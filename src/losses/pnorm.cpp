#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType pnorm_loss() {
  return {{"pnorm",
           "|e|^p / p: least mean p-th power.",
           {{"p", "1.5", "from 1 to 8; below the noise's alpha if that is impulsive"}}},
          [](const Options& options, const LossContext&) {
            return make_pointwise_loss(
                [p = options.number("p", 1, 8)](const auto& e) { return pow(abs(e), p) / p; });
          }};
}

}  // namespace antiphase
