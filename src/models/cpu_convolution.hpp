#pragma once

#include "antiphase/models/tensors.hpp"

namespace antiphase {

/// `convolve` by the kernel's FFT, as one node of the graph. LibTorch plans each of its transforms
/// anew on the CPU, which costs more than a block's arithmetic.

/// The spectra of `taps`, [run or 1, N·input, output], for windows of this many frames.
torch::Tensor cpu_tap_spectra(const torch::Tensor& taps, Index inputs, Index window_frames);

/// `spectra` are those of `taps`.
torch::Tensor cpu_convolve(const torch::Tensor& window, const torch::Tensor& taps,
                           const torch::Tensor& spectra);

}  // namespace antiphase
