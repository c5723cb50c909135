#pragma once

#include <torch/types.h>

#include <map>
#include "antiphase/core/types.hpp"

namespace antiphase {

/// The next 2ᵏ or 3·2ᵏ.
Index transform_size(Index length);

/// FIR filtering as torch operations: a matrix product for few outputs or few taps, else FFTs.
///
/// `window` is [run, N − 1 + T, input], and the result [run, T, output].
/// `taps` is [run, N·input, output], oldest tap first, so that it lines up with the window in
/// memory.
torch::Tensor convolve(const torch::Tensor& window, const torch::Tensor& taps);

/// The same by LibTorch's FFT, as `convolve` does it on a GPU.
torch::Tensor convolve_by_torch_fft(const torch::Tensor& window, const torch::Tensor& taps);

/// [run, output, input, tap] in the layout of `convolve`.
torch::Tensor oldest_first(const torch::Tensor& filters);

/// `convolve` with taps that never change and that all runs share. It keeps their spectrum.
class FixedFilter {
 public:
  /// `filters` is [output, input, tap].
  explicit FixedFilter(const torch::Tensor& filters);

  Index history() const { return history_; }
  torch::Tensor operator()(const torch::Tensor& window);

 private:
  Index history_;
  torch::Tensor taps_, taps_per_run_;
  std::map<Index, torch::Tensor> spectra_;  // by the size of the transform
};

}  // namespace antiphase
