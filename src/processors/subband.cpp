// Filters that work on the frames of a short-time Fourier transform in place of samples.
#include <fmt/format.h>

#include <deque>

#include "models/filterbank.hpp"
#include "models/members.hpp"
#include "optim/kernel_rules.hpp"
#include "processors/torch_processor.hpp"

namespace antiphase {
namespace {

/// The error of a frame is known only in the transform's own domain, as the mixture's frame less
/// the filter's. So it takes whole chunks, and only where e = d − y.
class SubbandProcessor : public TorchProcessor {
 public:
  SubbandProcessor(const Task& task, std::span<const double> steps, Index frames_in_chunk)
      : TorchProcessor(task, steps),
        bands_(Subbands::for_rate(spec_.rate)),
        filterbank_(bands_, tensors_),
        chunk_(spec_.chunk_length.value_or(round_up(frames_in_chunk, spec_.block) * bands_.hop)) {}

  Pace pace() const override {
    return {.chunk = chunk_, .runs = runs(), .look_ahead = bands_.look_ahead()};
  }

  std::vector<Response> run_whole(std::span<const Chunk> chunks,
                                  std::span<const RecentSignals> /*recent*/) override {
    const Index ahead = bands_.look_ahead(), count = chunks[0].reference.frames - ahead;
    // The frames that start in this chunk. The first chunk also has those that start before it.
    const Index before = overlap_.defined() ? 0 : ahead;
    const Index after = round_up(count, bands_.hop) - count;
    const auto analyze = [&](const torch::Tensor& signal) {
      return filterbank_.analyze(torch::constant_pad_nd(signal, {0, 0, before, after}));
    };
    const torch::Tensor mixture = stacked(chunks, &Chunk::disturbance);
    const torch::Tensor echo = filterbank_.synthesize(
        estimate_echo(analyze(stacked(chunks, &Chunk::reference)), analyze(mixture)));
    if (overlap_.defined()) echo.narrow(1, 0, ahead).add_(overlap_);
    overlap_ = last_frames(echo, ahead);
    const torch::Tensor output = echo.narrow(1, before, count);
    return responses(mixture.narrow(1, 0, count) - output, output);
  }

  Snapshot save() const override {
    Snapshot saved = save_filter();
    save_history(overlap_, bands_.look_ahead(), "overlap", saved.history);
    return saved;
  }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> /*recent*/) override {
    load_filter(snapshot);
    overlap_ = load_history(snapshot.history, "overlap", tensors_);
  }

 protected:
  /// All three are [run·bin, frame, 2·channel].
  virtual torch::Tensor estimate_echo(const torch::Tensor& reference,
                                      const torch::Tensor& mixture) {
    filter_.feed(reference);
    std::vector<torch::Tensor> outputs;
    for (const torch::Tensor& block : mixture.split(spec_.block, 1)) {
      outputs.push_back(filter_.process(block.size(1)));
      filter_.adapt(block - outputs.back());
    }
    return torch::cat(outputs, 1);
  }
  virtual Snapshot save_filter() const { return filter_.snapshot(); }
  virtual void load_filter(const Snapshot& snapshot) { filter_.restore(snapshot); }

 private:
  Subbands bands_;
  Filterbank filterbank_;
  Index chunk_;
  torch::Tensor overlap_;  // what the frames so far add to the next chunk's output
};

/// The kernel takes the steps, on the weights of the torch module, which still describes them.
template <class T>
class KalmanProcessor final : public SubbandProcessor {
 public:
  KalmanProcessor(const Task& task, std::span<const double> steps)
      : SubbandProcessor(task, steps, 128) {
    const kernel::KalmanOptions options =
        kalman_options(spec_.optimizer.options, spec_.levels, spec_.sizes(1));
    for (Index run = 0; run < runs(); ++run) kernels_.emplace_back(options);
  }

 private:
  torch::Tensor estimate_echo(const torch::Tensor& reference,
                              const torch::Tensor& mixture) override {
    if (spec_.frozen) return SubbandProcessor::estimate_echo(reference, mixture);
    window_ = extend(window_, filter_.controller().history(), reference).contiguous();
    const torch::Tensor d = mixture.contiguous();
    torch::Tensor echo = torch::empty_like(d);
    for (Index run = 0; run < runs(); ++run) {
      const auto of = [&](const torch::Tensor& tensor) {
        return tensor.data_ptr<T>() + tensor.numel() / runs() * run;
      };
      kernels_[run].run(of(window_), of(d), d.size(1), of(filter_.controller().parameters()[0]),
                        of(echo));
    }
    return echo;
  }

  Snapshot save_filter() const override {
    if (spec_.frozen) return SubbandProcessor::save_filter();
    Snapshot saved;
    save_module(filter_.controller(), "model.", saved.learnt);
    save_history(window_, filter_.controller().history(), "reference", saved.history);
    for (Index run = 0; run < runs(); ++run) {
      const std::vector<double> memory = kernels_[run].memory();
      saved.learnt[fmt::format("{}.memory", run)] = {{std::ssize(memory)}, memory};
    }
    return saved;
  }

  void load_filter(const Snapshot& snapshot) override {
    if (spec_.frozen) return SubbandProcessor::load_filter(snapshot);
    load_module(filter_.controller(), "model.", snapshot.learnt);
    window_ = load_history(snapshot.history, "reference", tensors_);
    for (Index run = 0; run < runs(); ++run)
      kernels_[run].set_memory(saved_values(snapshot.learnt.at(fmt::format("{}.memory", run)),
                                            kernels_[run].memory().size()));
  }

  std::deque<kernel::Kalman<T>> kernels_;
  torch::Tensor window_;
};

}  // namespace

std::unique_ptr<Processor> make_subband_processor(const Task& task, std::span<const double> steps) {
  return std::make_unique<SubbandProcessor>(task, steps, 32);
}

Implementation kalman_kernel() {
  return {
      "kalman", Engine::kKernel,
      [](const Task& task) {
        return first_unsupported(task.filter.features(),
                                 {"the model subband", "the loss squared", "the optimizer kalman"});
      },
      [](const Task& task, std::span<const double> steps) {
        return task.backend.float64 ? just(std::make_unique<KalmanProcessor<double>>(task, steps))
                                    : just(std::make_unique<KalmanProcessor<float>>(task, steps));
      }};
}

}  // namespace antiphase
