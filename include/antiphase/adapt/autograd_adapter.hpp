#pragma once

#include "antiphase/adapt/adaptive_filter.hpp"
#include "antiphase/adapt/filter_spec.hpp"

namespace antiphase {

/// The filter that `spec` describes, with one run for each of `steps`.
AdaptiveFilter make_adaptive_filter(const FilterSpec& spec, std::span<const double> steps,
                                    const torch::TensorOptions& tensors);

/// One run's parameters, and all buffers, as `FilterSpec::initial_parameters` takes them.
NamedArrays parameters_of(const Controller& controller, Index run, Index runs);

}  // namespace antiphase
