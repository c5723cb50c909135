#include "antiphase/models/filterbank.hpp"
#include "antiphase/models/members.hpp"
#include "antiphase/models/tensors.hpp"
#include "antiphase/sim/torch_engine.hpp"

namespace antiphase {
namespace {

// The usual loop, on frames of a short-time Fourier transform in place of samples.
class SubbandEngine final : public TorchEngine {
 public:
  SubbandEngine(const FilterSpec& spec, std::span<const double> steps, const Backend& backend)
      : TorchEngine(spec, steps, backend),
        bands_(Subbands::for_rate(spec.rate)),
        filterbank_(bands_, tensors()),
        chunk_length_(spec.chunk_length.value_or(round_up(backend.kernel ? 128 : 32, spec.block) *
                                                 bands_.hop)),
        block_(spec.block) {}

  Index chunk_length() const override { return chunk_length_; }
  Index look_ahead() const override { return bands_.look_ahead(); }

  Snapshot snapshot() const override {
    Snapshot saved = TorchEngine::snapshot();
    save_history(overlap_, look_ahead(), "overlap", saved.history);
    return saved;
  }

  void restore(const Snapshot& snapshot) override {
    TorchEngine::restore(snapshot);
    overlap_ = load_history(snapshot.history, "overlap", tensors());
  }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    const Index count = chunks[0].reference.frames - look_ahead();
    // The frames that start in this chunk. The first chunk also has those that start before it.
    const Index before = overlap_.defined() ? 0 : look_ahead();
    const Index after = round_up(count, bands_.hop) - count;
    const auto analyze = [&](const torch::Tensor& signal) {
      return filterbank_.analyze(torch::constant_pad_nd(signal, {0, 0, before, after}));
    };
    const torch::Tensor mixture = stacked(chunks, &Chunk::disturbance);
    const torch::Tensor echo = filterbank_.synthesize(
        estimate_echo(analyze(stacked(chunks, &Chunk::reference)), analyze(mixture)));
    if (overlap_.defined()) echo.narrow(1, 0, look_ahead()).add_(overlap_);
    overlap_ = last_frames(echo, look_ahead());
    const torch::Tensor output = echo.narrow(1, before, count);
    return responses(mixture.narrow(1, 0, count) - output, output);
  }

 private:
  torch::Tensor estimate_echo(const torch::Tensor& reference, const torch::Tensor& mixture) {
    if (is_fused()) return run_fused(reference, mixture);
    filter().feed(reference);
    std::vector<torch::Tensor> outputs;
    for (const torch::Tensor& block : mixture.split(block_, 1)) {
      outputs.push_back(filter().process(block.size(1)));
      filter().adapt(block - outputs.back());
    }
    return torch::cat(outputs, 1);
  }

  Subbands bands_;
  Filterbank filterbank_;
  Index chunk_length_, block_;
  torch::Tensor overlap_;  // what the frames so far add to the next chunk's output
};

}  // namespace

std::unique_ptr<Engine> make_subband_engine(const FilterSpec& filter, std::span<const double> steps,
                                            const Backend& backend) {
  return std::make_unique<SubbandEngine>(filter, steps, backend);
}

}  // namespace antiphase
