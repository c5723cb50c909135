#pragma once

#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"

namespace torch::optim {
class Optimizer;
}

namespace antiphase {

class Controller;

/// What trial runs of plain gradient descent have found, for another optimizer to scale its step
/// by.
struct StepHints {
  /// The best step of plain gradient descent.
  double step;
  /// The RMS of one weight's gradient, at the error that this step reached.
  double gradient;
};

struct OptimizerContext {
  Controller& controller;
  double step;
  const Levels& levels;
};

/// An optimizer's entry in the registry.
struct OptimizerType {
  ComponentInfo info;
  std::shared_ptr<torch::optim::Optimizer> (*make)(const Options&, const OptimizerContext&);
  double (*default_step)(const Options&, const StepHints&);
};

}  // namespace antiphase
