#pragma once

#include "antiphase/models/convolution.hpp"

namespace antiphase {

/// The references filtered by the secondary-path estimate: x′ⱼₖₘ = ŝₘₖ ∗ xⱼ, a chunk at a time.
class FilteredReference {
 public:
  /// `estimate` is [mic, source, tap] in float64. `taps` is N, the length of a regressor.
  FilteredReference(const torch::Tensor& estimate, Index taps);

  /// `window` is [run, N − 1 + L − 1 + T, reference].
  void compute(const torch::Tensor& window);

  /// 1 / (ε + Σⱼₖ ‖x′ⱼₖₘ‖²) as [run, T, mic].
  torch::Tensor normalizers(double eps) const;

  /// −Ŝ∗y for `count` frames from `start`, as [run, count, mic], from the row of a `Fir`.
  /// A controller that is linear in its weights commutes with Ŝ, so this is one matrix product.
  torch::Tensor error_share(const torch::Tensor& row, Index start, Index count) const;

 private:
  Index mics_, taps_;
  FixedFilter negated_estimate_;  // one input, M·K outputs
  torch::Tensor negated_;         // −x′ as [run, mic, N − 1 + T, J·K]
};

}  // namespace antiphase
