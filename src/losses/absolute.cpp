#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType absolute_loss() {
  return {{"absolute", "|e|: the sign-error algorithm.", {}},
          [](const Options&, const LossContext&) {
            return make_pointwise_loss([](const auto& e) { return abs(e); });
          }};
}

}  // namespace antiphase
