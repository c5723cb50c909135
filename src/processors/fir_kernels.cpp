// The hand-written kernels for an FIR filter on the CPU, as processors.
#include <deque>

#include "dsp/convolver.hpp"
#include "kernel/rls.hpp"
#include "kernel/short_lms.hpp"
#include "optim/kernel_rules.hpp"
#include "processors/implementation.hpp"
#include "processors/loss_slope.hpp"

namespace antiphase {
namespace {

/// One run of a kernel `Filter<T>`, which is given the slope of the loss at the weighted errors.
template <class T, template <class> class Filter>
class KernelProcessor final : public Processor {
 public:
  using Make = std::function<Filter<T>(const FilterSpec&)>;

  KernelProcessor(const Task& task, Make make, std::optional<LossSlope> slope)
      : spec_(task.filter),
        make_(std::move(make)),
        slope_(std::move(slope)),
        direct_(task.scene.is_direct()),
        plain_errors_(!slope_ && !spec_.weighting && spec_.mic_weights.empty()),
        output_(spec_.sources()),
        error_(spec_.mics()),
        weighted_(spec_.mics()) {
    build();
    if (spec_.initial_taps) filter_->set_weights(*spec_.initial_taps);
  }

  // It saves about every tenth of a second of work, but seldom enough that replaying the recent
  // signals is cheap. Those are a whole number of folds.
  Pace pace() const override {
    const Index chunk = spec_.chunk_length.value_or(round_up(kChunkFrames, spec_.block));
    const Index memory = round_up(spec_.taps + spec_.estimate.taps, 256);
    const Index weights = spec_.sizes(1).linear_weights();
    const Index work = spec_.optimizer.type->least_squares
                           ? weights * weights
                           : std::ssize(spec_.estimate.values) + weights / 4;
    const Index between_saves =
        std::max(std::clamp<Index>(400'000 / work, 1, 64), ceil_div(32 * memory, chunk));
    return {.chunk = chunk,
            .memory = memory,
            .chunks_between_saves = spec_.chunk_length ? 1 : between_saves};
  }

  Index feed(const Frames& references) override {
    if (fed_ == std::ssize(references_)) {
      references_.assign(references.data, references.data + references.count * spec_.references);
      fed_ = 0;
    }
    const Index taken = filter_->feed(&references_[fed_], references.count);
    fed_ += taken * spec_.references;
    return taken;
  }

  void process(const Frames& outputs) override {
    filter_->process(output_.data());
    convert(output_.data(), output_.size(), outputs.data);
  }

  void adapt(const Frames& errors) override {
    convert(plain_errors_ ? errors.data : weighted(errors.data), error_.size(), error_.data());
    filter_->adapt(error_.data());
  }

  void finish() override {
    if constexpr (requires { filter_->finish(); }) filter_->finish();
  }

  std::vector<Response> run_whole(std::span<const Chunk> chunks,
                                  std::span<const RecentSignals> /*recent*/) override {
    if constexpr (kIsShort) {
      if (direct_) return {cancel(chunks[0])};
    }
    return {};
  }

  LearntModel model(Index /*run*/) const override { return {filter_->weights()}; }

  Snapshot save() const override {
    Snapshot saved;
    saved.learnt["weights"] = filter_->weights().array();
    if constexpr (!kIsShort) {
      const std::vector<double> memory = filter_->memory();
      saved.learnt["memory"] = {{std::ssize(memory)}, memory};
    }
    return saved;
  }

  // Plays the recent signals through a new filter, with no error to learn from.
  void load(const Snapshot& snapshot, std::span<const RecentSignals> recent) override {
    build();
    const Index frames = pace().memory, first = recent[0].references.frames - frames;
    Signal references = recent[0].references.slice(first, frames);
    std::ranges::fill(error_, 0);
    for (Index time = 0; time < frames;) {
      for (Index left = feed({references.row(time), frames - time}); left > 0; --left, ++time) {
        filter_->process(output_.data());
        filter_->adapt(error_.data());
        weigh_by_frequency(recent[0].errors.row(first + time));
      }
    }
    finish();
    FirMatrix taps(spec_.sources(), spec_.references, spec_.taps);
    taps.values = saved_values(snapshot.learnt.at("weights"), taps.values.size());
    filter_->set_weights(taps);
    if constexpr (!kIsShort) {
      if (const size_t size = filter_->memory().size(); size > 0)
        filter_->set_memory(saved_values(snapshot.learnt.at("memory"), size));
    }
  }

  void settle(std::span<const RecentSignals> recent) override { load(save(), recent); }
  void set_estimate(const FirMatrix& estimate, double /*uncertainty*/) override {
    spec_.estimate = estimate;
  }

 private:
  static constexpr bool kIsShort = std::is_same_v<Filter<T>, kernel::ShortLms<T>>;

  // Most frames have one channel, and then a loop's set-up would cost more than the copy.
  template <class From, class To>
  static void convert(const From* from, size_t count, To* to) {
    to[0] = static_cast<To>(from[0]);
    for (size_t i = 1; i < count; ++i) to[i] = static_cast<To>(from[i]);
  }

  void build() {
    filter_.emplace(make_(spec_));
    weightings_.clear();
    for (Index m = 0; spec_.weighting && m < spec_.mics(); ++m)
      weightings_.emplace_back(*spec_.weighting);
  }

  void weigh_by_frequency(const double* errors) {
    convert(errors, weighted_.size(), weighted_.data());
    for (size_t m = 0; m < weightings_.size(); ++m)
      weightings_[m].process(&errors[m], 1, &weighted_[m]);
  }

  const double* weighted(const double* errors) {
    weigh_by_frequency(errors);
    double* values = slope_ ? slope_->at(weighted_.data()) : weighted_.data();
    for (size_t m = 0; m < spec_.mic_weights.size(); ++m) values[m] *= spec_.mic_weights[m];
    return values;
  }

  Response cancel(const Chunk& chunk) {
    const Signal &x = chunk.reference, &d = chunk.disturbance;
    references_.assign(x.values.begin(), x.values.end());
    fed_ = std::ssize(references_);
    std::vector<T> errors(d.values.begin(), d.values.end()), outputs(errors.size());
    for (Index time = 0; time < x.frames;) {
      const Index taken = filter_->feed(&references_[time * x.channels], x.frames - time);
      filter_->cancel(&errors[time * d.channels], &outputs[time * d.channels], taken);
      time += taken;
    }
    Response response{Signal(d.frames, d.channels), Signal(d.frames, d.channels)};
    std::ranges::copy(errors, response.error.row(0));
    std::ranges::copy(outputs, response.output.row(0));
    return response;
  }

  FilterSpec spec_;
  Make make_;
  std::optional<Filter<T>> filter_;
  std::optional<LossSlope> slope_;
  std::deque<kernel::LoopConvolver<T>> weightings_;
  bool direct_, plain_errors_;
  std::vector<T> references_, output_, error_;
  std::vector<double> weighted_;
  Index fed_ = 0;  // values of `references_` that the filter has taken
};

// `options` gives the filter's options for a spec and a step.
template <template <class> class Filter, class OptionsOf>
Processors make_kernels(const Task& task, std::span<const double> steps, const OptionsOf& options) {
  const auto slope =
      LossSlope::is_needed(task.filter) ? std::optional(LossSlope(task.filter)) : std::nullopt;
  const auto make = [&]<class T>(T /*precision*/) {
    return one_for_each(steps, [&](double step) {
      return std::make_unique<KernelProcessor<T, Filter>>(
          task, [=](const FilterSpec& spec) { return Filter<T>(options(spec, step)); }, slope);
    });
  };
  return task.backend.float64 ? make(0.0) : make(0.0F);
}

kernel::FxlmsOptions fxlms_options(const FilterSpec& spec, double step) {
  kernel::FxlmsOptions options{.references = spec.references,
                               .taps = spec.taps,
                               .estimate = FirMatrix(spec.mics(), spec.sources(), 1)};
  if (spec.frozen) return options;
  options.estimate = spec.estimate;
  options.step = step;
  options.eps = spec.eps;
  options.l2 = spec.penalty("l2");
  options.block = spec.block;
  const Options& chosen = spec.optimizer.options;
  if (spec.optimizer.name() == "vss")
    options.rule = variable_step_rule(chosen, spec.step_context(step));
  if (spec.optimizer.name() == "gass")
    options.rule = gradient_adaptive_rule(chosen, spec.step_context(step));
  return options;
}

// Frozen weights make the rest of the filter irrelevant.
std::string why_not_fxlms(const Task& task) {
  const FilterSpec& spec = task.filter;
  if (spec.frozen) return first_unsupported({"the model " + spec.model.name()}, {"the model fir"});
  std::vector<std::string> features = spec.features();
  if (spec.optimizer.name() == "gass")
    return first_unsupported(features, {"the model fir", "the loss squared", "the optimizer gass",
                                        "normalisation", "microphone weights"});
  if (spec.optimizer.name() == "sgd") {
    if (has_momentum(spec)) return "it does not cover momentum";
    if (LossSlope::suits(spec)) std::erase(features, "the loss " + spec.loss.name());
    std::erase(features, "microphone weights");
  }
  return first_unsupported(
      features, {"the model fir", "the loss squared", "the optimizer sgd", "the optimizer vss",
                 "the regularizer l2", "normalisation", "blocks", "a secondary path", "a weighting",
                 "online modelling"});
}

// `ShortLms` adds the error to y and takes it off again, which would round away a slope in other
// units. So it takes only the plain error.
Processors make_fxlms(const Task& task, std::span<const double> steps) {
  const FilterSpec& spec = task.filter;
  const bool is_short =
      !spec.frozen && spec.sizes(1).linear_weights() <= kernel::ShortLms<float>::kMostWeights &&
      first_unsupported(spec.features(), {"the model fir", "the loss squared", "the optimizer sgd",
                                          "the regularizer l2", "normalisation"})
          .empty();
  return is_short ? make_kernels<kernel::ShortLms>(task, steps, fxlms_options)
                  : make_kernels<kernel::Fxlms>(task, steps, fxlms_options);
}

kernel::RlsOptions fir_rls_options(const FilterSpec& spec, double /*step*/) {
  kernel::RlsOptions options =
      rls_options(spec.optimizer.options, spec.levels, spec.references * spec.taps);
  options.references = spec.references;
  options.outputs = spec.sources();
  options.taps = spec.taps;
  return options;
}

}  // namespace

Implementation fxlms_kernel() { return {"fxlms", Engine::kKernel, why_not_fxlms, make_fxlms}; }

Implementation rls_kernel() {
  return {"rls", Engine::kKernel,
          [](const Task& task) {
            return first_unsupported(task.filter.features(),
                                     {"the model fir", "the loss squared", "the optimizer rls"});
          },
          [](const Task& task, std::span<const double> steps) {
            return make_kernels<kernel::Rls>(task, steps, fir_rls_options);
          }};
}

}  // namespace antiphase
