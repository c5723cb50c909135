#include <algorithm>
#include <deque>

#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/core/error.hpp"
#include "antiphase/kernel/convolver.hpp"
#include "antiphase/sim/engine.hpp"

namespace antiphase {
namespace {

constexpr Index kChunk = 4096;

// The frames of x, y and e that a filter and its plant can still feel, in whole folds of the
// kernel.
Index memory_length(const FilterSpec& spec, const FirMatrix& secondary) {
  return round_up(std::max(spec.taps + spec.estimate.taps, secondary.taps), 256);
}

Array array_of(const Signal& signal) { return {{signal.frames, signal.channels}, signal.values}; }

// One run. Its snapshot holds only what the textbook loop would hold, so that it opens on any CPU
// and under any later form of the kernel.
template <class T>
class KernelLoop {
 public:
  KernelLoop(const FilterSpec& spec, const FirMatrix& secondary, double step, bool frozen)
      : filter_(make_kernel_filter<T>(spec, step, frozen)),
        plant_(secondary),
        mic_weights_(spec.mic_weights.begin(), spec.mic_weights.end()),
        weighted_(spec.mics()),
        references_(memory_length(spec, secondary), spec.references),
        outputs_(references_.frames, spec.sources()),
        errors_(references_.frames, spec.mics()) {
    for (Index m = 0; spec.weighting && m < spec.mics(); ++m)
      weightings_.emplace_back(*spec.weighting);
  }

  Response process(const Chunk& chunk) {
    const Signal& d = chunk.disturbance;
    output_.resize(d.frames * outputs_.channels);
    error_.resize(d.values.size());
    for_each_frame(chunk.reference, [&](Index n) {
      T* y = &output_[n * outputs_.channels];
      T* e = &error_[n * d.channels];
      filter_->process(y);
      plant_.process(y, e);
      for (Index m = 0; m < d.channels; ++m) e[m] = static_cast<T>(d(n, m)) - e[m];
      filter_->adapt(weighted(e));
    });
    Response response{Signal(d.frames, d.channels), Signal(d.frames, outputs_.channels)};
    std::ranges::copy(error_, response.error.row(0));
    std::ranges::copy(output_, response.output.row(0));
    references_.push(chunk.reference);
    outputs_.push(response.output);
    errors_.push(response.error);
    return response;
  }

  FirMatrix weights() const { return filter_->weights(); }

  void save(const std::string& prefix, Snapshot& snapshot) const {
    const FirMatrix taps = weights();
    const std::vector<double> memory = filter_->memory();
    snapshot.learnt[prefix + "weights"] = {{taps.outputs, taps.inputs, taps.taps}, taps.values};
    snapshot.learnt[prefix + "memory"] = {{std::ssize(memory)}, memory};
    snapshot.history[prefix + "reference"] = array_of(references_);
    snapshot.history[prefix + "output"] = array_of(outputs_);
    snapshot.history[prefix + "error"] = array_of(errors_);
  }

  /// Only for a new loop: plays the history through it with no error to learn from.
  void load(const std::string& prefix, const Snapshot& snapshot) {
    if (!snapshot.history.empty()) {
      for (const auto& [name, signal] :
           {std::pair{"reference", &references_}, {"output", &outputs_}, {"error", &errors_}}) {
        const Array& saved = snapshot.history.at(prefix + name);
        Signal frames(saved.shape.at(0), signal->channels);
        frames.values = same_size(saved, frames.values);
        signal->push(frames);
      }
    }
    const std::vector<T> y(outputs_.values.begin(), outputs_.values.end()),
        e(errors_.values.begin(), errors_.values.end());
    const std::vector<T> no_error(errors_.channels);
    std::vector<T> ignored(outputs_.channels + errors_.channels);
    for_each_frame(references_, [&](Index n) {
      filter_->process(ignored.data());
      plant_.process(&y[n * outputs_.channels], ignored.data());
      weighted(&e[n * errors_.channels]);
      filter_->adapt(no_error.data());
    });
    FirMatrix taps = weights();
    taps.values = same_size(snapshot.learnt.at(prefix + "weights"), taps.values);
    filter_->set_weights(taps);
    if (!filter_->memory().empty())
      filter_->set_memory(same_size(snapshot.learnt.at(prefix + "memory"), filter_->memory()));
  }

  void set_weights(const FirMatrix& taps) { filter_->set_weights(taps); }

 private:
  static const std::vector<double>& same_size(const Array& saved, const std::vector<double>& own) {
    if (saved.values.size() != own.size())
      refuse("The checkpoint is of another filter. Start again with --overwrite.");
    return saved.values;
  }

  template <class Step>
  void for_each_frame(const Signal& x, const Step& step) {
    reference_.assign(x.values.begin(), x.values.end());
    for (Index n = 0; n < x.frames;) {
      for (Index fed = filter_->feed(&reference_[n * x.channels], x.frames - n); fed > 0; --fed)
        step(n++);
    }
    filter_->finish();
  }

  // The errors as the loss sees them.
  const T* weighted(const T* error) {
    if (weightings_.empty() && mic_weights_.empty()) return error;
    std::copy_n(error, weighted_.size(), weighted_.begin());
    for (size_t m = 0; m < weightings_.size(); ++m)
      weightings_[m].process(&error[m], &weighted_[m]);
    for (size_t m = 0; m < mic_weights_.size(); ++m) weighted_[m] *= mic_weights_[m];
    return weighted_.data();
  }

  std::unique_ptr<kernel::Filter<T>> filter_;
  kernel::LoopConvolver<T> plant_;
  std::deque<kernel::LoopConvolver<T>> weightings_;
  std::vector<T> mic_weights_, weighted_, reference_, output_, error_;
  Signal references_, outputs_, errors_;  // the latest frames
};

template <class T>
class KernelEngine final : public Engine {
 public:
  KernelEngine(FilterSpec spec, const Scene& scene, std::span<const double> steps)
      : spec_(std::move(spec)), secondary_(scene.secondary), steps_(steps.begin(), steps.end()) {
    build();
    for (auto& loop : loops_) {
      if (spec_.initial_taps) loop.set_weights(*spec_.initial_taps);
    }
  }

  Index chunk_length() const override { return round_up(kChunk, spec_.block); }

  // About every tenth of a second of work, but seldom enough that replaying the history is cheap.
  Index chunks_between_saves() const override {
    const Index weights = spec_.sizes(1).linear_weights();
    const Index work = spec_.optimizer.type->least_squares
                           ? weights * weights
                           : std::ssize(spec_.estimate.values) + weights / 4;
    return std::max(std::clamp<Index>(400'000 / work, 1, 64),
                    ceil_div(32 * memory_length(spec_, secondary_), chunk_length()));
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
    for (const double step : steps_) loops_.emplace_back(spec_, secondary_, step, frozen_);
  }

  FilterSpec spec_;
  FirMatrix secondary_;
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
