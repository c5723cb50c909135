#pragma once

#include "antiphase/core/snapshot.hpp"
#include "antiphase/models/convolution.hpp"

namespace antiphase {

/// The references filtered by the secondary-path estimate: x′ⱼₖₘ = ŝₘₖ ∗ xⱼ.
class FilteredReference {
 public:
  /// `estimate` is [mic, source, tap] in float64. `taps` is N, the length of a regressor.
  FilteredReference(const torch::Tensor& estimate, Index taps, torch::Dtype precision);

  /// Works out x′ anew over a window of [run, N − 1 + L − 1 + T, reference]. That is the fast way
  /// through a long chunk. `at_start` says that the window reaches back before the first frame.
  void compute(const torch::Tensor& window, bool with_power, bool at_start);
  /// Appends x′ for only the last `count` frames of such a window, as a compiled step does.
  void append(const torch::Tensor& window, Index count);

  /// 1 / (ε + Σⱼₖ ‖x′ⱼₖₘ‖²) as [run, T, mic]. It needs `with_power`.
  torch::Tensor normalizers(double eps) const;

  /// −Ŝ∗y for `count` frames from `start`, as [run, count, mic], from the row of a `Fir`.
  /// A controller that is linear in its weights commutes with Ŝ, so this is one matrix product.
  torch::Tensor error_share(const torch::Tensor& row, Index start, Index count) const;

  /// What `append` has made. Computing it again would round differently.
  void save(NamedArrays& history) const;
  void load(const NamedArrays& history);

 private:
  torch::Tensor filtered(FixedFilter& filter, const torch::Tensor& window) const;

  Index mics_, taps_;
  torch::Dtype precision_;
  FixedFilter by_fft_, directly_;  // −Ŝ with one input and M·K outputs
  torch::Tensor negated_;          // −x′ as [run, mic, N − 1 + T, J·K]
  torch::Tensor power_;            // Σⱼₖ x′² as [run, mic, N − 1 + T]
  bool appends_ = false;
};

}  // namespace antiphase
