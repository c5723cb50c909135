#pragma once

#include <torch/optim/optimizer.h>

#include <optional>

#include "antiphase/optim/schedule_type.hpp"

namespace antiphase {

/// What happens around `Optimizer::step`. By default, nothing.
struct StepControl {
  /// The factor on every group's rate, and the frames in one of its seconds.
  std::optional<Schedule> schedule = std::nullopt;
  double frame_rate = 1;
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

  /// Takes the step of a block of `count` frames.
  void step(Index count);

  /// The frames that have been learnt from.
  Index frames = 0;
  /// If there is a schedule: each group's learning rate, which it multiplies.
  std::vector<double> rates;

 private:
  void clip_gradients() const;

  std::shared_ptr<torch::optim::Optimizer> optimizer_;
  StepControl control_;
};

}  // namespace antiphase
