#include "antiphase/adapt/autograd_adapter.hpp"

namespace antiphase {

AdaptiveFilter make_adaptive_filter(const FilterSpec& spec, Index runs, double step,
                                    const torch::TensorOptions& tensors) {
  AdaptiveFilter::Parts parts;
  parts.controller =
      spec.model.type->make(spec.model.options, {spec.sizes(runs), spec.levels, tensors});
  parts.losses = {spec.loss.type->make(spec.loss.options, spec.levels)};
  for (const auto& regularizer : spec.regularizers) {
    parts.losses.push_back(regularizer.type->make(regularizer.options, spec.levels));
  }
  parts.optimizer = spec.optimizer.type->make(spec.optimizer.options,
                                              {spec.step_context(step), *parts.controller});
  parts.estimate =
      spec.model.type->in_subbands ? FirMatrix::identity(2 * spec.mics()) : spec.estimate;
  parts.eps = spec.eps;
  return AdaptiveFilter(std::move(parts));
}

}  // namespace antiphase
