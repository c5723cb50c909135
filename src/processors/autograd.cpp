#include <ATen/Dispatch.h>
#include <ATen/EmptyTensor.h>

#include "plant/torch_plant.hpp"
#include "processors/replay.hpp"
#include "processors/torch_processor.hpp"

namespace antiphase {
namespace {

// Calls `copy(value, sample)` for each value of a CPU tensor [run, time, channel] and its place in
// `frames`. For one sample, that is several times as fast as any torch operation.
template <class Copy>
void pair_up(const torch::Tensor& tensor, const Frames& frames, const Copy& copy) {
  AT_DISPATCH_FLOATING_TYPES(tensor.scalar_type(), "pair_up", [&] {
    auto values = tensor.accessor<scalar_t, 3>();
    for (Index run = 0; run < values.size(0); ++run) {
      double* sample = frames.data + run * frames.run_stride;
      for (Index time = 0; time < frames.count; ++time) {
        for (Index channel = 0; channel < values.size(2); ++channel)
          copy(values[run][time][channel], *sample++);
      }
    }
  });
}

/// A batch of runs on eager autograd, along the run axis of its tensors.
class AutogradProcessor final : public TorchProcessor {
 public:
  AutogradProcessor(const Task& task, std::span<const double> steps)
      : TorchProcessor(task, steps),
        feed_length_(feed_length(spec_)),
        // Weights that never change can be held for a whole stretch.
        stride_(!spec_.frozen                ? spec_.block
                : task.scene.returns.empty() ? feed_length_
                                             : 1),
        plant_(task.backend.torch_plant || !tensors_.device().is_cpu()
                   ? TorchPlant::of(task.scene, tensors_)
                   : std::nullopt) {}

  // Chunks are short where samples are slow, so that progress shows and Ctrl-C is answered.
  Pace pace() const override {
    const bool heavy = spec_.optimizer.type->least_squares || !spec_.model.type->is_fir;
    const Index chunk =
        round_up(std::min<Index>(kChunkFrames, (heavy ? 256 : 2048) * spec_.block), spec_.block);
    return {.chunk = spec_.chunk_length.value_or(chunk), .stride = stride_, .runs = runs()};
  }

  Index feed(const Frames& references) override {
    const Index count = std::min(references.count, feed_length_);
    filter_.feed(tensor_of({references.data, count, references.run_stride}, spec_.references));
    return count;
  }

  void process(const Frames& outputs) override { write(filter_.process(outputs.count), outputs); }
  void adapt(const Frames& errors) override { filter_.adapt(tensor_of(errors, spec_.mics())); }
  void finish() override { filter_.release_graph(); }
  void preview(const Frames& reference, const Frames& output) override {
    write(filter_.preview(tensor_of(reference, spec_.references)), output);
  }

  // On a GPU the plant goes along. Chunks that repeat the same operations are replayed as a graph.
  std::vector<Response> run_whole(std::span<const Chunk> chunks,
                                  std::span<const RecentSignals> recent) override {
    if (!plant_) return {};
    if (!plant_->outputs.defined()) {
      std::vector<torch::Tensor> played;
      for (const RecentSignals& run : recent) played.push_back(to_tensor(run.outputs, tensors_));
      plant_->outputs = torch::stack(played);
    }
    const torch::Tensor references = stacked(chunks, &Chunk::reference),
                        disturbance = stacked(chunks, &Chunk::disturbance);
    if (!spec_.optimizer.type->repeats || spec_.schedule || references.size(1) != pace().chunk) {
      replay_ = {};
      run_with_plant(references, disturbance);
      return responses(errors_, outputs_);
    }
    if (!replay_) {
      references_ = torch::empty_like(references);
      disturbance_ = torch::empty_like(disturbance);
      replay_ = replayed([this] { run_in_place(); }, tensors_.device());
    }
    references_.copy_(references);
    disturbance_.copy_(disturbance);
    replay_();
    return responses(errors_, outputs_);
  }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> recent) override {
    TorchProcessor::load(snapshot, recent);
    replay_ = {};
    if (plant_) plant_->outputs.reset();
  }

 private:
  torch::Tensor tensor_of(const Frames& frames, Index channels) const {
    const torch::Tensor tensor =
        at::detail::empty_cpu({runs(), frames.count, channels}, tensors_.dtype().toScalarType());
    pair_up(tensor, frames,
            []<class T>(T& value, double sample) { value = static_cast<T>(sample); });
    return tensors_.device().is_cpu() ? tensor : tensor.to(tensors_.device());
  }

  static void write(const torch::Tensor& tensor, const Frames& frames) {
    pair_up(tensor.is_cpu() ? tensor : tensor.cpu(), frames,
            [](double value, double& sample) { sample = value; });
  }

  void run_with_plant(const torch::Tensor& references, const torch::Tensor& disturbance) {
    std::vector<torch::Tensor> outputs, errors;
    Index time = 0;
    for (const torch::Tensor& stretch : references.split(feed_length_, 1)) {
      filter_.feed(stretch);
      for (Index left = stretch.size(1); left > 0; left -= stride_) {
        const Index count = std::min(stride_, left);
        outputs.push_back(filter_.process(count));
        errors.push_back(plant_->respond(outputs.back(), frames(disturbance, time, count)));
        filter_.adapt(errors.back());
        time += count;
      }
    }
    filter_.release_graph();
    outputs_ = torch::cat(outputs, 1);
    errors_ = torch::cat(errors, 1);
  }

  // Leaves each history where the chunk found it, which is where a replay will look for it.
  void run_in_place() {
    std::vector<torch::Tensor*> histories = filter_.histories();
    histories.push_back(&plant_->outputs);
    std::vector<torch::Tensor> homes(histories.size());
    for (size_t i = 0; i < homes.size(); ++i) homes[i] = *histories[i];
    run_with_plant(references_, disturbance_);
    for (size_t i = 0; i < homes.size(); ++i) {
      if (homes[i].defined() && homes[i].sizes() == histories[i]->sizes())
        *histories[i] = homes[i].copy_(*histories[i]);
    }
  }

  Index feed_length_, stride_;
  std::optional<TorchPlant> plant_;
  torch::Tensor references_, disturbance_, outputs_, errors_;  // of the latest whole chunk
  std::function<void()> replay_;
};

}  // namespace

Index feed_length(const FilterSpec& filter) {
  const Index affordable =
      (Index{1} << 18) / (filter.references * filter.sources() * filter.mics());
  return round_up(std::max({affordable, filter.taps + filter.estimate.taps, Index{256}}),
                  filter.block);
}

std::unique_ptr<Processor> make_autograd_processor(const Task& task,
                                                   std::span<const double> steps) {
  if (task.filter.model.type->in_subbands) return make_subband_processor(task, steps);
  return std::make_unique<AutogradProcessor>(task, steps);
}

Implementation eager_autograd() {
  return {"autograd", Engine::kAutograd, [](const Task&) { return std::string(); },
          [](const Task& task, std::span<const double> steps) {
            return just(make_autograd_processor(task, steps));
          }};
}

}  // namespace antiphase
