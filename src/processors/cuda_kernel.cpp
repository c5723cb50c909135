#include "processors/cuda_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parallel.hpp"

namespace antiphase {
namespace {

// Copies filters of `taps` taps, each back to front.
template <class From, class To>
void copy_reversed(const From* from, size_t size, Index taps, To* to) {
  for (size_t first = 0; first < size; first += taps)
    std::reverse_copy(from + first, from + first + taps, to + first);
}

template <class T>
class BatchProcessor final : public Processor {
 public:
  BatchProcessor(const Task& task, std::span<const double> steps, Launcher<T> launcher)
      : launcher_(std::move(launcher)),
        threads_(task.backend.threads),
        steps_(steps.begin(), steps.end()),
        estimate_(task.filter.estimate.values.size()) {
    const FilterSpec& spec = task.filter;
    const auto size = [](Index value) { return static_cast<int>(value); };
    const FirMatrix& path = task.scene.secondary;
    static_cast<kernel::CudaSizes&>(batch_) = {
        size(std::ssize(steps)), size(spec.references), size(spec.sources()),
        size(spec.mics()),       size(spec.taps),       size(spec.estimate.taps),
        size(path.taps),         size(spec.block),      0};
    batch_.normalized = spec.eps.has_value();
    batch_.eps = spec.eps.value_or(0);
    batch_.l2 = spec.penalty("l2");
    copy_reversed(spec.estimate.values.data(), estimate_.size(), spec.estimate.taps,
                  estimate_.data());
    for (Index m = 0; m < path.outputs; ++m) {
      for (Index l = path.taps; l-- > 0;) {
        for (Index k = 0; k < path.inputs; ++k) path_.push_back(static_cast<T>(path(m, k, l)));
      }
    }
    weights_.resize(steps.size() * batch_.weight_size());
    for (Index run = 0; spec.initial_taps && run < batch_.runs; ++run)
      set_weights(run, spec.initial_taps->values);
    if (spec.frozen) std::ranges::fill(steps_, 0);
  }

  Pace pace() const override {
    return {.chunk = round_up(kChunkFrames, batch_.block),
            .runs = batch_.runs,
            .memory = std::max<Index>(batch_.past(), batch_.path_taps)};
  }

  std::vector<Response> run_whole(std::span<const Chunk> chunks,
                                  std::span<const RecentSignals> recent) override {
    batch_.frames = static_cast<int>(chunks[0].reference.frames);
    reference_.resize(chunks.size() * batch_.reference_size());
    error_.resize(chunks.size() * batch_.error_size());
    output_.resize(chunks.size() * batch_.output_size());
    parallel_for(batch_.runs, threads_, [&](Index run) { pack(run, chunks[run], recent[run]); });

    launcher_({batch_, batch_.normalized, batch_.eps, batch_.l2, steps_.data(), estimate_.data(),
               path_.data(), reference_.data(), error_.data(), output_.data(), weights_.data()});

    std::vector<Response> responses(chunks.size());
    parallel_for(batch_.runs, threads_, [&](Index run) {
      Signal& error = responses[run].error = Signal(batch_.frames, batch_.mics);
      Signal& output = responses[run].output = Signal(batch_.frames, batch_.sources);
      std::copy_n(&error_[run * batch_.error_size()], error.values.size(), error.row(0));
      std::copy_n(&output_[(run + 1) * batch_.output_size() - output.values.size()],
                  output.values.size(), output.row(0));
    });
    return responses;
  }

  LearntModel model(Index run) const override {
    FirMatrix taps(batch_.sources, batch_.references, batch_.taps);
    copy_reversed(&weights_[run * taps.values.size()], taps.values.size(), taps.taps,
                  taps.values.data());
    return {taps};
  }

  Snapshot save() const override {
    Snapshot all;
    for (Index run = 0; run < batch_.runs; ++run) {
      all.learnt[fmt::format("{}.weights", run)] = model(run).weights.array();
    }
    return all;
  }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> /*recent*/) override {
    for (Index run = 0; run < batch_.runs; ++run) {
      set_weights(run, saved_values(snapshot.learnt.at(fmt::format("{}.weights", run)),
                                    batch_.weight_size()));
    }
  }

 private:
  void set_weights(Index run, const std::vector<double>& taps) {
    copy_reversed(taps.data(), taps.size(), batch_.taps, &weights_[run * taps.size()]);
  }

  void pack(Index run, const Chunk& chunk, const RecentSignals& history) {
    const Signal before =
        history.references.slice(history.references.frames - batch_.past(), batch_.past());
    for (Index j = 0; j < before.channels; ++j) {
      T* row = &reference_[run * batch_.reference_size() + j * batch_.reference_row()];
      for (const Signal* part : {&before, &chunk.reference}) {
        for (Index t = 0; t < part->frames; ++t) *row++ = static_cast<T>((*part)(t, j));
      }
      std::fill_n(row, batch_.kFold, T{0});
    }
    std::ranges::copy(chunk.disturbance.values, &error_[run * batch_.error_size()]);
    std::ranges::copy(
        std::span(history.outputs.values).last((batch_.path_taps - 1) * batch_.sources),
        &output_[run * batch_.output_size()]);
  }

  Launcher<T> launcher_;
  Index threads_;
  kernel::CudaBatch<T> batch_{};  // without its pointers
  std::vector<double> steps_;
  std::vector<T> estimate_, path_, reference_, error_, output_, weights_;
};

std::string why_not_cuda(const Task& task) {
  std::vector<std::string> features = task.filter.features();
  std::ranges::copy(task.scene.features(), std::back_inserter(features));
  const std::string reason = first_unsupported(
      features, {"the model fir", "the loss squared", "the optimizer sgd", "the regularizer l2",
                 "normalisation", "blocks", "a secondary path"});
  return reason.empty() && has_momentum(task.filter) ? "it does not cover momentum" : reason;
}

}  // namespace

template <class T>
std::unique_ptr<Processor> make_batch_processor(const Task& task, std::span<const double> steps,
                                                Launcher<T> launcher) {
  return std::make_unique<BatchProcessor<T>>(task, steps, std::move(launcher));
}

template std::unique_ptr<Processor> make_batch_processor(const Task&, std::span<const double>,
                                                         Launcher<float>);
template std::unique_ptr<Processor> make_batch_processor(const Task&, std::span<const double>,
                                                         Launcher<double>);

Implementation cuda_kernel() {
  return {"cuda", Engine::kKernel, why_not_cuda,
          [](const Task& task, std::span<const double> steps) {
            return just(make_cuda_processor(task, steps));
          },
          true};
}

}  // namespace antiphase
