// The live echo canceller as a processor.
#include "processors/echo_tracking.hpp"

#include <algorithm>
#include <cmath>

#include "processors/implementation.hpp"

namespace antiphase {
namespace {

std::vector<float> scaled_floats(const Signal& signal, double gain) {
  std::vector<float> samples(signal.values.size());
  std::ranges::transform(signal.values, samples.begin(),
                         [gain](double value) { return static_cast<float>(gain * value); });
  return samples;
}

/// The canceller's outputs lag its inputs, so it is kept that far ahead of the loop.
class EchoProcessor final : public Processor {
 public:
  explicit EchoProcessor(const EchoTracking& tracking)
      : tracking_(tracking), canceller_(tracking.make()) {}

  Pace pace() const override { return {.chunk = kChunkFrames, .look_ahead = canceller_.latency()}; }

  std::vector<Response> run_whole(std::span<const Chunk> chunks,
                                  std::span<const RecentSignals> /*recent*/) override {
    const Chunk& chunk = chunks[0];
    const Index ahead = canceller_.latency(), count = chunk.reference.frames - ahead;
    Response response{{}, chunk.disturbance.slice(0, count)};
    const auto process = [&](Index first, Index frames) {
      tracking_.process(canceller_, chunk.reference.slice(first, frames),
                        chunk.disturbance.slice(first, frames), response.cleaned, response.error);
    };
    if (frames_ == 0) process(0, ahead);
    process(ahead, count);
    std::ranges::transform(response.output.values, response.error.values,
                           response.output.values.begin(), std::minus());
    frames_ += count;
    if (const auto delay = canceller_.delay_ms()) {
      timing_.insert(timing_.end(), {static_cast<double>(frames_) / tracking_.options.rate, *delay,
                                     canceller_.drift_ppm()});
    }
    return {std::move(response)};
  }

  LearntModel model(Index /*run*/) const override {
    LearntModel learnt{canceller_.taps()};
    for (double& tap : learnt.weights.values)
      tap *= tracking_.reference_gain / tracking_.mixture_gain;
    learnt.echo_timing = Signal(std::ssize(timing_) / 3, 3);
    learnt.echo_timing.values = timing_;
    return learnt;
  }

  Snapshot save() const override {
    Snapshot saved;
    const std::vector<double> state = canceller_.state();
    saved.learnt["canceller"] = {{std::ssize(state)}, state};
    saved.history["timing"] = {{std::ssize(timing_)}, timing_};
    saved.history["frames"] = Array::scalar(frames_);
    return saved;
  }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> /*recent*/) override {
    canceller_.set_state(saved_values(snapshot.learnt.at("canceller"), canceller_.state().size()));
    timing_ = snapshot.history.at("timing").values;
    frames_ = count_in(snapshot.history, "frames");
  }

 private:
  EchoTracking tracking_;
  EchoCanceller canceller_;
  std::vector<double> timing_;  // the rows of `LearntModel::echo_timing`
  Index frames_ = 0;
};

}  // namespace

EchoCanceller EchoTracking::make() const {
  EchoCanceller canceller(options);
  if (head_start) canceller.expect(*head_start);
  return canceller;
}

void EchoTracking::process(EchoCanceller& canceller, const Signal& reference, const Signal& mixture,
                           Signal& cleaned, Signal& linear) const {
  std::vector<float> samples = scaled_floats(mixture, mixture_gain), unsuppressed(samples.size());
  canceller.process(scaled_floats(reference, reference_gain), samples, samples, unsuppressed);
  for (const auto& [from, to] : {std::pair{&samples, &cleaned}, {&unsuppressed, &linear}}) {
    *to = Signal(mixture.frames, mixture.channels);
    std::ranges::transform(*from, to->values.begin(),
                           [gain = 1 / mixture_gain](float value) { return gain * value; });
  }
}

Implementation echo_canceller_kernel() {
  return {"echo canceller", Engine::kKernel,
          [](const Task& task) -> std::string {
            if (!task.filter.tracking) return "it is only for a filter that tracks its echo";
            return first_unsupported(task.filter.features(),
                                     {"the model subband", "the loss squared",
                                      "the optimizer kalman", "tracking of the echo"});
          },
          [](const Task& task, std::span<const double> steps) {
            return one_for_each(steps, [&](double /*step*/) {
              return std::make_unique<EchoProcessor>(*task.filter.tracking);
            });
          }};
}

}  // namespace antiphase
