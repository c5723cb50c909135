#pragma once

#include "antiphase/models/controller.hpp"
#include "core/subbands.hpp"

namespace antiphase {

/// A complex FIR filter in each bin of a short-time Fourier transform.
///
/// Its time steps are frames, its runs are [run, bin], and its channels are [channel, real or
/// imaginary]. So the same loop, losses and optimizers serve it as serve `Fir`.
class SubbandFir : public Controller, public StateInTensors {
 public:
  /// `taps` counts samples, and is rounded up to whole frames.
  SubbandFir(Index runs, Index references, Index sources, Index taps, Subbands bands,
             const torch::TensorOptions& options);

  torch::Tensor forward(const torch::Tensor& window) override;
  Index history() const override { return frames_ - 1; }
  /// The time-invariant part of the whole analysis, filter and synthesis.
  torch::Tensor taps() const override;

  /// A window [run·bin, history + T, 2·reference] as complex regressors [run·bin, T,
  /// frame·reference].
  torch::Tensor regressors(const torch::Tensor& window) const;
  /// The complex weights [run·bin, source, frame·reference], oldest frame first.
  torch::Tensor complex_weights() const { return torch::view_as_complex(weights_); }
  const Subbands& bands() const { return bands_; }

 private:
  Subbands bands_;
  Index references_, taps_, frames_;
  torch::Tensor weights_;
};

/// [..., 2·channel] as complex [..., channel], and back.
inline torch::Tensor as_complex(const torch::Tensor& pairs) {
  return torch::view_as_complex(pairs.contiguous().unflatten(-1, {-1, 2}));
}
inline torch::Tensor as_pairs(const torch::Tensor& complex) {
  return torch::view_as_real(complex).flatten(-2);
}

}  // namespace antiphase
