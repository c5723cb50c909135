#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType l2_regularizer() {
  return {.info = {"l2",
                   "½·weight·Σw², which is leakage. The same as --l2.",
                   {{"weight", "1e-4", "its strength"}}},
          .make =
              [](const Options& options, const LossContext&) {
                return make_loss([weight = options.number("weight")](const LossInput& input) {
                  return input.controller.weights().square().sum() * (weight * input.samples() / 2);
                });
              },
          .is_plain_square = true};
}

}  // namespace antiphase
