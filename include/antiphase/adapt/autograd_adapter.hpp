#pragma once

#include "antiphase/adapt/adaptive_filter.hpp"
#include "antiphase/adapt/filter_spec.hpp"

namespace antiphase {

/// The filter that `spec` describes, for `runs` runs side by side.
AdaptiveFilter make_adaptive_filter(const FilterSpec& spec, Index runs, double step,
                                    const torch::TensorOptions& tensors);

}  // namespace antiphase
