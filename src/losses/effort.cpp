#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType effort_regularizer() {
  return {{"effort",
           "½·weight·Σy², which spares the loudspeakers.",
           {{"weight", "0.01", "its strength"}}},
          [](const Options& options, const LossContext&) {
            return make_loss(
                [weight = options.number("weight")](const LossInput& input) {
                  return input.output.square().sum() * (weight / 2);
                },
                true);
          }};
}

}  // namespace antiphase
