#pragma once

#include <functional>
#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"
#include "antiphase/models/model_type.hpp"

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
  /// The RMS of one weight's gradient, at `error`.
  double gradient;
  /// A larger step, which was still stable: a start for methods that then shrink it.
  double boldest;
  /// How many updates the trial runs took.
  double updates;
  /// The RMS error partway down to what they reached.
  double error;
};

/// What an optimizer's defaults follow.
struct StepContext {
  double step;
  const Levels& levels;
  Index mics;
  /// The expected ‖g‖² of the squared loss at the start.
  double gradient_energy;
  /// tr R: the trace of the squared loss's Hessian for one sample, after any normalisation.
  double hessian_trace = 0;
};

struct OptimizerContext : StepContext {
  Controller& controller;
  ModelSizes sizes;
  /// Ŝ as [mic, source, tap].
  const FirMatrix& estimate;
  /// How far Ŝ may be from the true paths, as a share of its norm.
  double uncertainty = 0;
};

/// An optimizer's entry in the registry.
struct OptimizerType {
  ComponentInfo info;
  std::function<std::shared_ptr<torch::optim::Optimizer>(const Options&, const OptimizerContext&)>
      make;
  /// Null if it takes no step.
  std::function<double(const Options&, const StepHints&)> default_step = nullptr;
  /// Whether trial runs of its own then improve on that step, because no rule comes close.
  bool refines_step = false;
  /// Whether its update is other than the step times something that the step does not change.
  bool sets_its_own_rate = false;
  /// Whether every step is the same operations on the same memory, as a CUDA graph needs. Adam's
  /// are not: its bias correction follows a count on the host.
  bool repeats = false;
  /// Whether it solves plain least squares, whatever the loss says.
  bool least_squares = false;
  /// Whether it needs a model in subbands.
  bool in_subbands = false;
  /// Whether it keeps the `Curvature` of a plain FIR model.
  bool holds_curvature = false;
  /// Null if its block is one sample.
  std::function<Index(const ModelSizes&, Index mics)> default_block = nullptr;
  /// The memory of its state, if that is large, given the parameters and a band's share of them.
  std::function<double(double parameters, double band_parameters)> bytes = nullptr;
  /// Whether it moves along the gradient itself, so that weak references are learnt slowly.
  bool is_gradient_descent = false;
};

}  // namespace antiphase
