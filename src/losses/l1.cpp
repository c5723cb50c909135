#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType l1_regularizer() {
  return {{"l1",
           "weight·Σ|w|, which favours few non-zero weights. The same as --l1.",
           {{"weight", "1e-4", "its strength"}}},
          [](const Options& options, const LossContext&) {
            return make_loss([weight = options.number("weight")](const LossInput& input) {
              return input.controller.weights().abs().sum() * (weight * input.samples());
            });
          }};
}

}  // namespace antiphase
