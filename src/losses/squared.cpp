#include "antiphase/losses/squared.hpp"

#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

// A Huber loss with its knee out of reach is ½Σe² in one node of the graph. Written out, the
// square, the sum and the half add a third to the time of a step.
torch::Tensor SquaredLoss::forward(const LossInput& input) {
  if (!zeros_.defined() || zeros_.sizes() != input.error.sizes())
    zeros_ = torch::zeros_like(input.error);
  return torch::huber_loss(input.error, zeros_, at::Reduction::Sum, Options::kLargest);
}

LossType squared_loss() {
  return {.info = {"squared", "½·e², the cost of the LMS family.", {}},
          .make = [](const Options&, const LossContext&) -> std::shared_ptr<Loss> {
            return std::make_shared<SquaredLoss>();
          },
          .is_plain_square = true};
}

}  // namespace antiphase
