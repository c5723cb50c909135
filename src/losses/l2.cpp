#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType l2_regularizer() {
  return {{"l2",
           "½·weight·Σw², which is leakage. The same as --l2.",
           {{"weight", "1e-4", "its strength"}}},
          [](const Options& options, const LossContext&) {
            return make_loss([weight = options.number("weight")](const LossInput& input) {
              return input.controller.weights().square().sum() * (weight * input.samples() / 2);
            });
          }};
}

}  // namespace antiphase
