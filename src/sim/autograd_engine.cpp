#include "antiphase/sim/plant.hpp"
#include "antiphase/sim/replay.hpp"
#include "antiphase/sim/sizing.hpp"
#include "antiphase/sim/torch_engine.hpp"

namespace antiphase {
namespace {

// Short chunks where samples are slow, so that progress shows and Ctrl-C is answered.
Index autograd_chunk_length(const FilterSpec& spec) {
  const bool heavy = spec.optimizer.type->least_squares || spec.model.name() != "fir";
  return round_up(std::min<Index>(kChunkFrames, (heavy ? 256 : 2048) * spec.block), spec.block);
}

class AutogradEngine final : public TorchEngine {
 public:
  AutogradEngine(const FilterSpec& spec, const Scene& scene, std::span<const double> steps,
                 const Backend& backend)
      : TorchEngine(spec, steps, backend),
        block_(spec.block),
        feed_length_(feed_length(spec)),
        chunk_length_(spec.chunk_length.value_or(backend.kernel ? kChunkFrames
                                                                : autograd_chunk_length(spec))),
        plant_(scene, tensors()),
        repeats_(spec.optimizer.type->repeats && !spec.schedule && !scene.later_secondary) {}

  Index chunk_length() const override { return chunk_length_; }

  Snapshot snapshot() const override {
    Snapshot saved = TorchEngine::snapshot();
    plant_.save(saved.history);
    return saved;
  }

  void restore(const Snapshot& snapshot) override {
    TorchEngine::restore(snapshot);
    plant_.load(snapshot.history);
    replay_ = {};
  }

  void freeze() override {
    TorchEngine::freeze();
    replay_ = {};
  }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    const torch::Tensor reference = stacked(chunks, &Chunk::reference);
    const torch::Tensor disturbance = stacked(chunks, &Chunk::disturbance);
    if (is_fused()) {
      const torch::Tensor output = run_fused(reference, disturbance);
      return responses(disturbance - output, output);
    }
    const bool probed = chunks[0].probe.channels > 0;
    if (!repeats_ || probed || reference.size(1) != chunk_length_) {
      replay_ = {};
      run(reference, disturbance, probed ? stacked(chunks, &Chunk::probe) : torch::Tensor());
    } else {
      if (!replay_) {
        reference_ = torch::empty_like(reference);
        disturbance_ = torch::empty_like(disturbance);
        replay_ = replayed([this] { run_in_place(); }, tensors().device());
      }
      reference_.copy_(reference);
      disturbance_.copy_(disturbance);
      replay_();
    }
    return responses(plant_.errors(), plant_.outputs());
  }

 private:
  void run(const torch::Tensor& references, const torch::Tensor& disturbance,
           const torch::Tensor& probe = {}) {
    plant_.feed(disturbance, probe);
    const bool looped = plant_.closes_loop();
    for (const torch::Tensor& reference : references.split(looped ? block_ : feed_length_, 1)) {
      if (looped) add_returns(reference);
      filter().feed(reference);
      // Weights that never change can be held for the whole stretch.
      const Index block = filter().frozen() ? feed_length_ : block_;
      for (Index left = reference.size(1); left > 0; left -= block) {
        filter().adapt(plant_.respond(filter().process(std::min(block, left))));
      }
    }
    filter().release_graph();
  }

  // Leaves each history where the chunk found it, which is where a replay will look for it.
  void run_in_place() {
    std::vector<torch::Tensor*> histories = filter().histories();
    histories.push_back(&plant_.history());
    std::vector<torch::Tensor> homes(histories.size());
    for (size_t i = 0; i < homes.size(); ++i) homes[i] = *histories[i];
    run(reference_, disturbance_);
    for (size_t i = 0; i < homes.size(); ++i) {
      if (homes[i].defined() && homes[i].sizes() == histories[i]->sizes())
        *histories[i] = homes[i].copy_(*histories[i]);
    }
  }

  // Each frame of a block's references depends on the outputs before it.
  void add_returns(const torch::Tensor& reference) {
    for (Index t = 0; t < reference.size(1); ++t) {
      if (t > 0) plant_.play(t - 1, filter().preview(frames(reference, 0, t)));
      frames(reference, t, 1).add_(plant_.returned(t));
    }
  }

  Index block_, feed_length_, chunk_length_;
  Plant plant_;
  bool repeats_;  // whether every whole chunk runs the same operations
  torch::Tensor reference_, disturbance_;
  std::function<void()> replay_;
};

}  // namespace

std::unique_ptr<Engine> make_autograd_engine(const FilterSpec& filter, const Scene& scene,
                                             std::span<const double> steps,
                                             const Backend& backend) {
  if (filter.model.type->in_subbands) return make_subband_engine(filter, steps, backend);
  return std::make_unique<AutogradEngine>(filter, scene, steps, backend);
}

}  // namespace antiphase
