#include "models/subband_fir.hpp"

#include <torch/fft.h>

#include "antiphase/core/error.hpp"
#include "antiphase/models/model_type.hpp"
#include "models/filterbank.hpp"

namespace antiphase {
namespace {

void check_subband_use(const ModelUse& use) {
  if (use.has_weighting)
    refuse(
        "The model subband learns each band apart, so --weighting would change nothing. Leave it "
        "out.");
  if (use.least_squares_in_time)
    refuse("The model subband has a least-squares optimizer of its own. Use --optimizer kalman.");
  if (use.has_secondary_path)
    refuse(
        "The model subband answers a whole window late, which is too late to drive a loudspeaker. "
        "Use it with cancel.");
}

}  // namespace

SubbandFir::SubbandFir(Index runs, Index references, Index sources, Index taps, Subbands bands,
                       const torch::TensorOptions& options)
    : bands_(bands),
      references_(references),
      taps_(taps),
      frames_(ceil_div(taps, bands.hop)),
      weights_(register_parameter(
          "weights",
          torch::zeros({runs * bands.bins(), sources, frames_ * references, 2}, options))) {}

torch::Tensor SubbandFir::regressors(const torch::Tensor& window) const {
  return as_complex(window).unfold(1, frames_, 1).mT().flatten(2);
}

torch::Tensor SubbandFir::forward(const torch::Tensor& window) {
  return as_pairs(torch::bmm(regressors(window), complex_weights().mT()));
}

// Averaged over a sample's place in the hop, frame f adds its inverse transform around the delay
// f·hop, faded by the window's autocorrelation.
torch::Tensor SubbandFir::taps() const {
  const Index size = bands_.window();
  const torch::Tensor window = Filterbank::window(bands_, weights_.options());
  const torch::Tensor fade =
      torch::fft::irfft(torch::fft::rfft(window, 2 * size).abs().square()).roll(size);
  const torch::Tensor spectra = complex_weights()
                                    .unflatten(2, {frames_, references_})
                                    .unflatten(0, {-1, bands_.bins()})
                                    .permute({0, 2, 4, 3, 1});
  const torch::Tensor pieces = torch::fft::irfft(spectra.flip(3)).repeat({1, 1, 1, 1, 2}) * fade;
  return overlap_add(pieces, bands_.hop).narrow(3, size, taps_);
}

ModelType subband_model() {
  return {
      .info =
          {"subband",
           "An FIR filter in each band of a 32 ms Fourier transform; only with no secondary path.",
           {}},
      .make = [](const Options&, const ModelContext& context) -> std::shared_ptr<Controller> {
        return std::make_shared<SubbandFir>(context.runs, context.references, context.sources,
                                            context.taps, Subbands::for_rate(context.rate),
                                            context.tensors);
      },
      .parameters =
          [](const Options&, const ModelSizes& sizes) {
            return Subbands::kOverlap * sizes.linear_weights();
          },
      .check = check_subband_use,
      .latency = [](const ModelSizes& sizes) { return Subbands::for_rate(sizes.rate).window(); },
      .lead =
          [](const ModelSizes& sizes) {
            const Index hop = Subbands::for_rate(sizes.rate).hop;
            return hop * Subbands::lead(ceil_div(sizes.taps, hop));
          },
      .in_subbands = true,
      .is_linear = true,
      .batches_steps = false};
}

}  // namespace antiphase
