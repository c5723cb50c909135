#pragma once

#include <algorithm>
#include <optional>
#include <variant>

#include "antiphase/core/types.hpp"

namespace antiphase::kernel {

// Rules that change the step as the filter learns. `Value` is a double in the kernel, and a tensor
// with one entry for each run in the optimizers.

/// Kwong and Johnston (1992): μ(n+1) = clip(α·μ(n) + γ·e²(n)), with e² summed over the microphones.
struct VariableStep {
  double alpha, gamma, least, most;

  template <class Value>
  Value next(const Value& step, const Value& error_energy) const {
    using std::clamp;
    return clamp(step * alpha + error_energy * gamma, least, most);
  }
};

/// Mathews and Xie (1993): μ(n) = clip(μ(n−1) + ρ·g(n)ᵀg(n−1)), which descends the cost in μ.
/// For one output, the product of the gradients is e(n)·e(n−1)·x(n−1)ᵀx(n).
struct GradientAdaptiveStep {
  double rho, least, most;

  template <class Value>
  Value next(const Value& step, const Value& gradient_product) const {
    using std::clamp;
    return clamp(step + gradient_product * rho, least, most);
  }
};

/// A fixed step, or a rule.
using StepRule = std::variant<std::monostate, VariableStep, GradientAdaptiveStep>;

struct FxlmsOptions {
  Index references = 1;
  Index taps = 1;
  /// The secondary-path estimate Ŝ, as [mic, source, tap].
  FirMatrix estimate = FirMatrix::identity(1);
  double step = 0;
  /// McFxNLMS with this ε, or McFxLMS if empty.
  std::optional<double> eps = std::nullopt;
  double l2 = 0;
  /// The weights are held for this many samples, and then take one step.
  Index block = 1;
  /// A gradient-adaptive step needs Ŝ to be the identity, a block of 1 and no leakage.
  StepRule rule = {};
};

}  // namespace antiphase::kernel
