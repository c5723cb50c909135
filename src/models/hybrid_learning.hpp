#pragma once

#include "models/anfis.hpp"

namespace antiphase {

struct HybridOptions {
  /// The first step length of the premises.
  double kappa = 0.01;
  double ridge = 1e-6;
};

/// A training set in float64, for an ANFIS with one system.
struct HybridData {
  /// [run, 1, T, input], already divided by `input_scale`.
  torch::Tensor inputs;
  /// [run, 1, T, output], which the ANFIS's output times `output_scale` should meet.
  torch::Tensor target;
  torch::Tensor input_scale, output_scale;
  /// Optional regressors [run, 1, T, n] of a linear filter whose output is added.
  torch::Tensor linear;
};

/// Jang's offline hybrid rule, with the conventions of MATLAB's `anfis`. The centres start from
/// each input's least to its greatest value. An epoch solves for the consequents by least squares,
/// and moves the premises by κ·g/‖g‖. The best epoch is kept.
///
/// κ and the ridge are in the signals' own units, as in MATLAB. Returns the linear filter's
/// weights, [run, 1, n, output].
torch::Tensor learn_hybrid(Anfis& anfis, const HybridData& data, const HybridOptions& options,
                           Index epochs);

}  // namespace antiphase
