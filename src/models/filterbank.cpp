#include "models/filterbank.hpp"

#include <torch/fft.h>

#include "models/subband_fir.hpp"

namespace antiphase {

torch::Tensor overlap_add(const torch::Tensor& frames, Index hop) {
  const std::vector<torch::Tensor> parts = frames.split(hop, -1);
  const Index last = std::ssize(parts) - 1;
  torch::Tensor sum = torch::constant_pad_nd(parts[0], {0, 0, 0, last});
  for (Index i = 1; i <= last; ++i)
    sum = sum + torch::constant_pad_nd(parts[i], {0, 0, i, last - i});
  return sum.flatten(-2);
}

torch::Tensor Filterbank::window(Subbands bands, const torch::TensorOptions& options) {
  const torch::Tensor hann = torch::hann_window(bands.window(), options);
  return hann / hann.norm();
}

torch::Tensor Filterbank::analyze(const torch::Tensor& signal) const {
  const torch::Tensor spectra =
      torch::fft::rfft(signal.unfold(1, bands_.window(), bands_.hop) * window_);
  return as_pairs(spectra.permute({0, 3, 1, 2}).contiguous().flatten(0, 1));
}

// The squares of the overlapping windows sum to 1/hop.
torch::Tensor Filterbank::synthesize(const torch::Tensor& frames) const {
  const torch::Tensor spectra =
      as_complex(frames).unflatten(0, {-1, bands_.bins()}).permute({0, 3, 2, 1});
  return overlap_add(torch::fft::irfft(spectra) * (window_ * bands_.hop), bands_.hop).mT();
}

}  // namespace antiphase
