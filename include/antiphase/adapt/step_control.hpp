#pragma once

#include <torch/optim/optimizer.h>

#include <optional>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// What happens around `Optimizer::step`. By default, nothing.
struct StepControl {
  /// The factor on every group's rate, given the frames learnt from so far.
  std::function<double(Index frames)> schedule = {};
  /// The largest norm of one run's gradient.
  std::optional<double> clip = std::nullopt;
  /// One factor for each run, on the update of `scaled`. `torch::optim` has one rate for a whole
  /// tensor, and this is how runs with different steps share it.
  torch::Tensor run_factors = {};
  std::vector<torch::Tensor> scaled = {};
};

/// An optimizer under a `StepControl`.
class Stepper {
 public:
  Stepper(std::shared_ptr<torch::optim::Optimizer> optimizer, StepControl control);

  /// Takes a step, after `frames` frames have been learnt from.
  void step(Index frames);

 private:
  void clip_gradients() const;

  std::shared_ptr<torch::optim::Optimizer> optimizer_;
  StepControl control_;
  std::vector<double> rates_;
};

}  // namespace antiphase
