#include "antiphase/sim/torch_engine.hpp"

#include <ATen/Parallel.h>

#include <fmt/format.h>
#include "antiphase/adapt/autograd_adapter.hpp"
#include "antiphase/models/members.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

TorchEngine::TorchEngine(const FilterSpec& spec, std::span<const double> steps,
                         const Backend& backend)
    : tensors_(torch::dtype(backend.float64 ? torch::kFloat64 : torch::kFloat32)
                   .device(torch::Device(backend.kernel ? "cpu" : backend.device))),
      filter_(make_adaptive_filter(spec, steps, tensors_)),
      runs_(std::ssize(steps)),
      offline_(filter_.controller().learns_offline() && spec.estimate.is_identity()),
      fused_(backend.kernel ? make_fused_loop(spec, filter_.controller(), runs_) : nullptr) {}

torch::Tensor TorchEngine::run_fused(const torch::Tensor& reference, const torch::Tensor& target) {
  fused_window_ = extend(fused_window_, filter_.controller().history(), reference);
  return fused_->run(fused_window_, target);
}

Snapshot TorchEngine::snapshot() const {
  if (!fused_) return filter_.snapshot();
  Snapshot saved;
  save_module(filter_.controller(), "model.", saved.learnt);
  save_history(fused_window_, filter_.controller().history(), "reference", saved.history);
  for (Index run = 0; run < runs_; ++run) {
    const std::vector<double> memory = fused_->memory(run);
    saved.learnt[fmt::format("{}.memory", run)] = {{std::ssize(memory)}, memory};
  }
  return saved;
}

void TorchEngine::restore(const Snapshot& snapshot) {
  if (!fused_) return filter_.restore(snapshot);
  load_module(filter_.controller(), "model.", snapshot.learnt);
  fused_window_ = load_history(snapshot.history, "reference", tensors_);
  for (Index run = 0; run < runs_; ++run)
    fused_->set_memory(run, saved_values(snapshot.learnt.at(fmt::format("{}.memory", run)),
                                         fused_->memory(run).size()));
}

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
