#pragma once

#include <functional>
#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"

namespace c10 {
struct TensorOptions;
}

namespace antiphase {

class Loss;

struct LossContext {
  const Levels& levels;
  Index runs, sources, mics;
  /// Time steps in a second.
  double frame_rate;
  /// The weight at which ½·weight·Σy² counts as much as the squared loss.
  double effort_weight;
  const c10::TensorOptions& tensors;

  /// An option in the error's units. "auto" is `factor` times the disturbance's typical size.
  double scale(const Options& options, const std::string& key, double factor = 1) const {
    return options.is_auto(key) ? factor * levels.typical : options.number(key, 1e-18, 1e18);
  }
};

/// A loss's or a regularizer's entry in the registry.
struct LossType {
  ComponentInfo info;
  std::function<std::shared_ptr<Loss>(const Options&, const LossContext&)> make;
  /// Whether it needs a model with linear taps in time.
  bool needs_taps = false;
  /// Whether it is one of the two terms of leaky LMS: ½·e² as a loss, or ½·weight·Σw² as a
  /// regularizer. Least squares and the trial runs for a step assume those.
  bool is_plain_square = false;
};

}  // namespace antiphase
