#pragma once

#include "plant/scene.hpp"

namespace antiphase {

struct WienerFit {
  /// [source, reference, tap]
  FirMatrix weights;
  /// The Σd² that it was given, and the Σe² that it leaves.
  double disturbance = 0, error = 0;
};

/// The causal FIR filter that minimises Σ(d − S∗w∗x)² over the whole first trial, plus `ridge`
/// times the Hessian's mean diagonal times Σw². Its memory grows with the taps, not their square.
WienerFit fit_wiener(const Scene& scene, Index taps, double ridge = 1e-6);

}  // namespace antiphase
