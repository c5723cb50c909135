#pragma once

#include <torch/types.h>

#include "core/subbands.hpp"

namespace antiphase {

/// Adds frames [..., frame, length] that start `hop` apart, into [..., sample].
torch::Tensor overlap_add(const torch::Tensor& frames, Index hop);

/// A Hann short-time Fourier transform and its inverse, in the layout of `SubbandFir`.
class Filterbank {
 public:
  Filterbank(Subbands bands, const torch::TensorOptions& options)
      : bands_(bands), window_(window(bands, options)) {}

  /// With unit energy, so that white noise has the same power in a bin as in time.
  static torch::Tensor window(Subbands bands, const torch::TensorOptions& options);

  /// [run, (F − 1)·hop + window, channel] to [run·bin, F, 2·channel].
  torch::Tensor analyze(const torch::Tensor& signal) const;
  /// The way back. The first and last `look_ahead` samples lack the frames beyond them.
  torch::Tensor synthesize(const torch::Tensor& frames) const;

 private:
  Subbands bands_;
  torch::Tensor window_;
};

}  // namespace antiphase
