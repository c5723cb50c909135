#include "antiphase/sim/cuda_engine.hpp"
#include <fmt/format.h>
#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/core/parallel.hpp"
#include "antiphase/sim/loop_history.hpp"

namespace antiphase {
namespace {

// Copies filters of `taps` taps, each back to front.
template <class From, class To>
void copy_reversed(const From* from, size_t size, Index taps, To* to) {
  for (size_t first = 0; first < size; first += taps)
    std::reverse_copy(from + first, from + first + taps, to + first);
}

template <class T>
class BatchEngine final : public Engine {
 public:
  BatchEngine(const FilterSpec& spec, const Scene& scene, std::span<const double> steps,
              Index threads, Launcher<T> launcher)
      : launcher_(std::move(launcher)),
        threads_(threads),
        steps_(steps.begin(), steps.end()),
        histories_(steps.size(), LoopHistory(spec, scene)),
        estimate_(spec.estimate.values.size()) {
    const auto size = [](Index value) { return static_cast<int>(value); };
    const FirMatrix& path = scene.secondary;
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

  Index chunk_length() const override { return round_up(kChunkFrames, batch_.block); }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    batch_.frames = static_cast<int>(chunks[0].reference.frames);
    reference_.resize(chunks.size() * batch_.reference_size());
    error_.resize(chunks.size() * batch_.error_size());
    output_.resize(chunks.size() * batch_.output_size());
    parallel_for(batch_.runs, threads_, [&](Index run) { pack(run, chunks[run]); });

    launcher_({batch_, batch_.normalized, batch_.eps, batch_.l2, steps_.data(), estimate_.data(),
               path_.data(), reference_.data(), error_.data(), output_.data(), weights_.data()});

    std::vector<Response> responses(chunks.size());
    parallel_for(batch_.runs, threads_, [&](Index run) {
      auto& [error, output] = responses[run] = {Signal(batch_.frames, batch_.mics),
                                                Signal(batch_.frames, batch_.sources)};
      std::copy_n(&error_[run * batch_.error_size()], error.values.size(), error.row(0));
      std::copy_n(&output_[(run + 1) * batch_.output_size() - output.values.size()],
                  output.values.size(), output.row(0));
      histories_[run].push(chunks[run].reference, responses[run]);
    });
    return responses;
  }

  FirMatrix weights(Index run) const override {
    FirMatrix taps(batch_.sources, batch_.references, batch_.taps);
    copy_reversed(&weights_[run * taps.values.size()], taps.values.size(), taps.taps,
                  taps.values.data());
    return taps;
  }

  void freeze() override { std::ranges::fill(steps_, 0); }

  Snapshot snapshot() const override {
    Snapshot all;
    for (Index run = 0; run < batch_.runs; ++run) {
      all.learnt[fmt::format("{}.weights", run)] = weights(run).array();
      histories_[run].save(fmt::format("{}.", run), all);
    }
    return all;
  }

  void restore(const Snapshot& snapshot) override {
    for (Index run = 0; run < batch_.runs; ++run) {
      set_weights(run, saved_values(snapshot.learnt.at(fmt::format("{}.weights", run)),
                                    batch_.weight_size()));
      histories_[run].load(fmt::format("{}.", run), snapshot);
    }
  }

 private:
  void set_weights(Index run, const std::vector<double>& taps) {
    copy_reversed(taps.data(), taps.size(), batch_.taps, &weights_[run * taps.size()]);
  }

  void pack(Index run, const Chunk& chunk) {
    const LoopHistory& history = histories_[run];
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
  std::vector<LoopHistory> histories_;
  std::vector<T> estimate_, path_, reference_, error_, output_, weights_;
};

}  // namespace

std::string cuda_kernel_gap(const FilterSpec& filter, const Scene& scene) {
  if (!is_plain_fxlms(filter) || filter.loss.name() != "squared" ||
      !kernel_gap(filter, false).empty())
    return "anything but McFxLMS, McFxNLMS and leakage";
  if (filter.weighting || !filter.mic_weights.empty()) return "a weighted error";
  return scene.is_plain() ? "" : "feedback, saturation or a change of the secondary path";
}

template <class T>
std::unique_ptr<Engine> make_batch_engine(const FilterSpec& filter, const Scene& scene,
                                          std::span<const double> steps, Index threads,
                                          Launcher<T> launcher) {
  return std::make_unique<BatchEngine<T>>(filter, scene, steps, threads, std::move(launcher));
}

template std::unique_ptr<Engine> make_batch_engine(const FilterSpec&, const Scene&,
                                                   std::span<const double>, Index, Launcher<float>);
template std::unique_ptr<Engine> make_batch_engine(const FilterSpec&, const Scene&,
                                                   std::span<const double>, Index,
                                                   Launcher<double>);

}  // namespace antiphase
