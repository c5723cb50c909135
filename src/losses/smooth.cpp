#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType smooth_regularizer() {
  return {{"smooth",
           "½·weight·Σ(w[i] − w[i−1])², which holds down high frequencies.",
           {{"weight", "1e-4", "its strength"}}},
          [](const Options& options, const LossContext&) {
            return make_loss([weight = options.number("weight")](const LossInput& input) {
              return input.controller.taps().diff(1, 3).square().sum() *
                     (weight * input.samples() / 2);
            });
          },
          true};
}

}  // namespace antiphase
