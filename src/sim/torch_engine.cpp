#include "antiphase/sim/torch_engine.hpp"

#include <ATen/Parallel.h>

#include "antiphase/adapt/autograd_adapter.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

TorchEngine::TorchEngine(const FilterSpec& spec, std::span<const double> steps,
                         const Backend& backend)
    : tensors_(torch::dtype(backend.float64 ? torch::kFloat64 : torch::kFloat32)
                   .device(torch::Device(backend.device))),
      filter_(make_adaptive_filter(spec, steps, tensors_)),
      runs_(std::ssize(steps)),
      offline_(filter_.controller().learns_offline() && spec.estimate.is_identity()) {}

FirMatrix TorchEngine::weights(Index run) const {
  const torch::Tensor taps = filter_.controller().taps();
  return taps.defined() ? to_filters(taps[run]) : FirMatrix();
}

NamedArrays TorchEngine::parameters(Index run) const {
  const Controller& controller = filter_.controller();
  return dynamic_cast<const Fir*>(&controller) != nullptr ? NamedArrays()
                                                          : parameters_of(controller, run, runs_);
}

void TorchEngine::learn_offline(std::span<const Chunk> stretches, Index epochs) {
  filter_.controller().learn_offline(stacked(stretches, &Chunk::reference, torch::kFloat64),
                                     stacked(stretches, &Chunk::disturbance, torch::kFloat64),
                                     epochs);
}

torch::Tensor TorchEngine::stacked(std::span<const Chunk> chunks, Signal Chunk::* signal,
                                   std::optional<torch::Dtype> precision) const {
  const torch::TensorOptions host =
      torch::dtype(precision.value_or(tensors_.dtype().toScalarType()));
  std::vector<torch::Tensor> runs;
  for (const Chunk& chunk : chunks) runs.push_back(to_tensor(chunk.*signal, host));
  return torch::stack(runs).to(tensors_.device());
}

std::vector<Response> TorchEngine::responses(const torch::Tensor& errors,
                                             const torch::Tensor& outputs) {
  const torch::Tensor host_errors = errors.cpu();
  const torch::Tensor host_outputs = outputs.cpu();
  std::vector<Response> all(errors.size(0));
  for (Index run = 0; run < std::ssize(all); ++run)
    all[run] = {to_signal(host_errors[run]), to_signal(host_outputs[run])};
  return all;
}

void set_operation_threads(Index threads) { at::set_num_threads(static_cast<int>(threads)); }

}  // namespace antiphase
