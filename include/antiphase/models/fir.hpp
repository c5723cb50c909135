#pragma once

#include "antiphase/models/controller.hpp"

namespace antiphase {

/// The control filter matrix of McFxLMS: yₖ(n) = Σⱼ wₖⱼᵀxⱼ(n). It starts at zero.
class Fir : public Controller, public StateInTensors {
 public:
  Fir(Index runs, Index references, Index sources, Index taps,
      const torch::TensorOptions& options = {});

  torch::Tensor forward(const torch::Tensor& window) override;
  Index history() const override { return taps_ - 1; }
  torch::Tensor taps() const override { return as_taps(row_); }
  /// Anything in the layout of `row`, such as its gradient, in that of `taps`.
  torch::Tensor as_taps(const torch::Tensor& row) const;
  /// Gives every run these [source, reference, tap].
  void set_taps(const FirMatrix& taps) { set_taps(to_tensor(taps, torch::kFloat64).unsqueeze(0)); }
  /// [run or 1, source, reference, tap]
  void set_taps(const torch::Tensor& taps);

  /// The parameter, as one row [run, 1, N·J·K] ordered [tap, oldest first][reference][source].
  /// It multiplies a window of the filtered reference as it stands, with no view on the graph.
  const torch::Tensor& row() const { return row_; }

 private:
  Index references_, sources_, taps_;
  torch::Tensor row_;
};

}  // namespace antiphase
