#pragma once

#include "antiphase/losses/loss.hpp"

namespace antiphase {

/// ½Σe², the cost of McFxLMS. With the half, SGD's learning rate is the textbook's μ.
class SquaredLoss : public Loss, public StateInTensors {
 public:
  torch::Tensor forward(const LossInput& input) override;

 private:
  torch::Tensor zeros_;
};

}  // namespace antiphase
