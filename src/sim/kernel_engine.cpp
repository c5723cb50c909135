#include <algorithm>

#include <fmt/format.h>

#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/sim/kernel_loop.hpp"

namespace antiphase {
namespace {

template <class T>
class KernelEngine final : public Engine {
 public:
  KernelEngine(FilterSpec spec, Scene scene, std::span<const double> steps)
      : spec_(std::move(spec)), scene_(std::move(scene)), steps_(steps.begin(), steps.end()) {
    build();
    for (auto& loop : loops_) {
      if (spec_.initial_taps) loop.set_weights(*spec_.initial_taps);
    }
  }

  Index chunk_length() const override { return round_up(kChunkFrames, spec_.block); }

  // About every tenth of a second of work, but seldom enough that replaying the history is cheap.
  Index chunks_between_saves() const override {
    const Index weights = spec_.sizes(1).linear_weights();
    const Index work =
        spec_.optimizer.type->least_squares
            ? weights * weights
            : std::ssize(spec_.estimate.values) +
                  (needs_whole_gradient(spec_) ? weights * spec_.mics() : weights / 4);
    return std::max(std::clamp<Index>(400'000 / work, 1, 64),
                    ceil_div(32 * memory_length(spec_, scene_), chunk_length()));
  }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    std::vector<Response> responses(loops_.size());
    for (size_t run = 0; run < loops_.size(); ++run)
      responses[run] = loops_[run].process(chunks[run]);
    return responses;
  }

  FirMatrix weights(Index run) const override { return loops_[run].weights(); }

  void freeze() override {
    frozen_ = true;
    restore(snapshot());
  }

  Snapshot snapshot() const override {
    Snapshot all;
    for (size_t run = 0; run < loops_.size(); ++run) loops_[run].save(fmt::format("{}.", run), all);
    return all;
  }

  void restore(const Snapshot& snapshot) override {
    build();
    for (size_t run = 0; run < loops_.size(); ++run)
      loops_[run].load(fmt::format("{}.", run), snapshot);
  }

  void settle() override { restore(snapshot()); }

 private:
  void build() {
    loops_.clear();
    for (const double step : steps_) loops_.emplace_back(spec_, scene_, step, frozen_);
  }

  FilterSpec spec_;
  Scene scene_;
  std::vector<double> steps_;
  bool frozen_ = spec_.frozen;
  std::deque<KernelLoop<T>> loops_;
};

}  // namespace

std::unique_ptr<Engine> make_kernel_engine(const FilterSpec& filter, const Scene& scene,
                                           std::span<const double> steps, const Backend& backend) {
  if (backend.float64) return std::make_unique<KernelEngine<double>>(filter, scene, steps);
  return std::make_unique<KernelEngine<float>>(filter, scene, steps);
}

}  // namespace antiphase
