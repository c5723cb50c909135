#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

LossType group_regularizer() {
  return {.info = {"group",
                   "weight·Σ‖w of a group‖, which switches whole channels off.",
                   {{"weight", "1e-4", "its strength"},
                    {"over", "source", "what makes a group: a source, a reference or one filter"}}},
          .make =
              [](const Options& options, const LossContext&) {
                // Taps are [run, source, reference, tap].
                const std::string over = options.choice("over", {"source", "reference", "filter"});
                std::vector<Index> axes{3};
                if (over != "filter") axes.push_back(over == "source" ? 2 : 1);
                return make_loss([axes, weight = options.number("weight")](const LossInput& input) {
                  return torch::linalg_vector_norm(input.controller.taps(), 2, axes).sum() *
                         (weight * input.samples());
                });
              },
          .needs_taps = true};
}

}  // namespace antiphase
