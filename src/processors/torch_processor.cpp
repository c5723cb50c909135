#include "processors/torch_processor.hpp"

#include "adapt/autograd_adapter.hpp"

namespace antiphase {

TorchProcessor::TorchProcessor(const Task& task, std::span<const double> steps)
    : spec_(task.filter),
      tensors_(torch::dtype(task.backend.float64 ? torch::kFloat64 : torch::kFloat32)
                   .device(torch::Device(task.backend.is_eager() ? task.backend.device : "cpu"))),
      steps_(steps.begin(), steps.end()),
      filter_(make_adaptive_filter(spec_, steps_, tensors_)) {}

LearntModel TorchProcessor::model(Index run) const {
  return learnt_model(filter_.controller(), run, runs());
}

void TorchProcessor::learn_offline(std::span<const Chunk> stretches, Index epochs) {
  filter_.controller().learn_offline(stacked(stretches, &Chunk::reference, torch::kFloat64),
                                     stacked(stretches, &Chunk::disturbance, torch::kFloat64),
                                     epochs);
}

// An optimizer may hold Ŝ too, so a new estimate makes a new filter.
void TorchProcessor::load(const Snapshot& snapshot, std::span<const RecentSignals> /*recent*/) {
  if (std::exchange(has_new_estimate_, false))
    filter_ = make_adaptive_filter(spec_, steps_, tensors_);
  filter_.restore(snapshot);
}

void TorchProcessor::settle(std::span<const RecentSignals> recent) {
  if (has_new_estimate_) load(save(), recent);
}

void TorchProcessor::set_estimate(const FirMatrix& estimate, double uncertainty) {
  spec_.estimate = estimate;
  spec_.uncertainty = uncertainty;
  has_new_estimate_ = true;
}

torch::Tensor TorchProcessor::stacked(std::span<const Chunk> chunks, Signal Chunk::* signal,
                                      std::optional<torch::Dtype> precision) const {
  const torch::TensorOptions host =
      torch::dtype(precision.value_or(tensors_.dtype().toScalarType()));
  std::vector<torch::Tensor> runs;
  for (const Chunk& chunk : chunks) runs.push_back(to_tensor(chunk.*signal, host));
  return torch::stack(runs).to(tensors_.device());
}

std::vector<Response> TorchProcessor::responses(const torch::Tensor& errors,
                                                const torch::Tensor& outputs) {
  const torch::Tensor host_errors = errors.cpu();
  const torch::Tensor host_outputs = outputs.cpu();
  std::vector<Response> all(errors.size(0));
  for (Index run = 0; run < std::ssize(all); ++run)
    all[run] = {to_signal(host_errors[run]), to_signal(host_outputs[run])};
  return all;
}

LearntModel learnt_model(const Controller& controller, Index run, Index runs) {
  const torch::Tensor taps = controller.taps();
  return {taps.defined() ? to_filters(taps[run]) : FirMatrix(), controller.fuzzy_systems(run),
          dynamic_cast<const Fir*>(&controller) != nullptr ? NamedArrays()
                                                           : parameters_of(controller, run, runs)};
}

}  // namespace antiphase
