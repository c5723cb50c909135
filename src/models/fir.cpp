#include "antiphase/models/fir.hpp"

#include "antiphase/models/convolution.hpp"
#include "antiphase/models/model_type.hpp"

namespace antiphase {

Fir::Fir(Index runs, Index references, Index sources, Index taps,
         const torch::TensorOptions& options)
    : references_(references),
      sources_(sources),
      taps_(taps),
      row_(register_parameter("weights",
                              torch::zeros({runs, 1, taps * references * sources}, options))) {}

torch::Tensor Fir::forward(const torch::Tensor& window) {
  return convolve(window, row_.view({row_.size(0), taps_ * references_, sources_}));
}

torch::Tensor Fir::as_taps(const torch::Tensor& row) const {
  return row.view({-1, taps_, references_, sources_}).permute({0, 3, 2, 1}).flip(3);
}

void Fir::set_taps(const torch::Tensor& taps) {
  row_.detach().copy_(oldest_first(taps).view({taps.size(0), 1, -1}));
}

ModelType fir_model() {
  return {.info = {"fir",
                   "A matrix of FIR filters, --taps long, from each reference to each source.",
                   {}},
          .make = [](const Options&, const ModelContext& context) -> std::shared_ptr<Controller> {
            return std::make_shared<Fir>(context.runs, context.references, context.sources,
                                         context.taps, context.tensors);
          },
          .is_fir = true,
          .is_linear = true};
}

}  // namespace antiphase
