#pragma once

#include "adapt/filter_spec.hpp"
#include "antiphase/adapt/adaptive_filter.hpp"

namespace antiphase {

/// The filter that `spec` describes, with one run for each of `steps`.
AdaptiveFilter make_adaptive_filter(const FilterSpec& spec, std::span<const double> steps,
                                    const torch::TensorOptions& tensors);

/// The spec's loss alone, for one run in float64.
std::shared_ptr<Loss> make_plain_loss(const FilterSpec& spec);
/// Its gradient in errors of [1, T, mic], where the outputs and the weights are zero.
std::function<torch::Tensor(const torch::Tensor& errors)> loss_slope(const FilterSpec& spec);

/// One run's parameters, and all buffers, as `FilterSpec::initial_parameters` takes them.
NamedArrays parameters_of(const Controller& controller, Index run, Index runs);

}  // namespace antiphase
