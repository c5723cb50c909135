#include <ATen/Parallel.h>
#include <torch/cuda.h>

#include "antiphase/adapt/autograd_adapter.hpp"
#include "antiphase/models/tensors.hpp"
#include "antiphase/sim/engine.hpp"
#include "antiphase/sim/plant.hpp"

namespace antiphase {
namespace {

torch::TensorOptions tensor_options(const Backend& backend) {
  return torch::dtype(backend.float64 ? torch::kFloat64 : torch::kFloat32)
      .device(torch::Device(backend.device));
}

// Frames to feed at once: enough to spread the cost of filtering the reference's history, and few
// enough that its J·K·M channels stay small.
Index feed_length(const FilterSpec& spec) {
  const Index affordable = (Index{1} << 18) / (spec.references * spec.sources() * spec.mics());
  return round_up(std::max({affordable, spec.taps + spec.estimate.taps, Index{256}}), spec.block);
}

class AutogradEngine final : public Engine {
 public:
  AutogradEngine(const FilterSpec& spec, const Scene& scene, std::span<const double> steps,
                 const Backend& backend)
      : tensors_(tensor_options(backend)),
        block_(spec.block),
        feed_length_(feed_length(spec)),
        filter_(make_adaptive_filter(spec, std::ssize(steps), steps[0], tensors_)),
        plant_(scene.secondary, std::ssize(steps), tensors_) {}

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    plant_.feed(stacked(chunks, &Chunk::disturbance));
    for (const torch::Tensor& reference :
         stacked(chunks, &Chunk::reference).split(feed_length_, 1)) {
      filter_.feed(reference);
      for (Index left = reference.size(1); left > 0; left -= block_) {
        filter_.adapt(plant_.respond(filter_.process(std::min(block_, left))));
      }
    }
    const torch::Tensor errors = plant_.errors().cpu();
    const torch::Tensor outputs = plant_.outputs().cpu();
    std::vector<Response> responses(chunks.size());
    for (Index run = 0; run < std::ssize(chunks); ++run) {
      responses[run] = {to_signal(errors[run]), to_signal(outputs[run])};
    }
    return responses;
  }

  FirMatrix weights(Index run) const override {
    const torch::Tensor taps = filter_.controller().taps();
    return taps.defined() ? to_filters(taps[run]) : FirMatrix();
  }

 private:
  torch::Tensor stacked(std::span<const Chunk> chunks, Signal Chunk::* signal) const {
    std::vector<torch::Tensor> runs;
    for (const Chunk& chunk : chunks)
      runs.push_back(to_tensor(chunk.*signal, tensors_.device(torch::kCPU)));
    return torch::stack(runs).to(tensors_.device());
  }

  torch::TensorOptions tensors_;
  Index block_, feed_length_;
  AdaptiveFilter filter_;
  Plant plant_;
};

}  // namespace

std::unique_ptr<Engine> make_autograd_engine(const FilterSpec& filter, const Scene& scene,
                                             std::span<const double> steps,
                                             const Backend& backend) {
  return std::make_unique<AutogradEngine>(filter, scene, steps, backend);
}

double run_bytes(const FilterSpec& filter, const Scene& scene, bool kernel) {
  const auto count = [](Index value) { return static_cast<double>(value); };
  const double pairs = count(filter.references * filter.sources());
  const double paths = count(filter.sources() * filter.mics()) *
                       count(filter.estimate.taps + scene.secondary.taps + 256);
  const double signals =
      count(filter.references + filter.sources() + filter.mics()) * count(4096 + filter.block);
  const double shared = 64 * (pairs * count(filter.taps + 128) + paths + signals);
  if (kernel) return shared;
  const double window = count(feed_length(filter) + filter.taps + filter.estimate.taps);
  return shared + 40 * pairs * count(filter.mics()) * window;
}

bool cuda_is_available() { return torch::cuda::is_available(); }

void set_operation_threads(Index threads) { at::set_num_threads(static_cast<int>(threads)); }

}  // namespace antiphase
