#include "processors/compiled.hpp"

#include <map>

#include "compile/loops.hpp"
#include "processors/torch_processor.hpp"
#include "processors/traced_filter.hpp"

namespace antiphase {
namespace {

constexpr const char* kInSubbands = "it works in subbands, with complex numbers";
constexpr const char* kNotWorthIt = "compiling would take longer than it saves";

torch::Dtype precision_of(const Backend& backend) {
  return backend.float64 ? torch::kFloat64 : torch::kFloat32;
}

FilterInterface interface_of(const Task& task) {
  return {.previews = !task.scene.returns.empty() && task.filter.block > 1};
}

/// A recorded step and its machine code, in the state that it was recorded from.
struct Compiled {
  Compiled(const Task& task, double step, const Snapshot* saved)
      : traced(std::make_shared<TracedFilter>(task.filter, step, precision_of(task.backend),
                                              interface_of(task), saved)),
        program(traced->trace().graph()) {}

  std::shared_ptr<TracedFilter> traced;
  compile::Program program;
};

// Frozen weights in an open loop go through whole stretches at once, which eager FFTs do faster.
bool is_frozen_in_open_loop(const Task& task) {
  return task.filter.frozen && task.scene.returns.empty();
}

std::optional<Compiled> try_compiling(const Task& task, double step, const Snapshot* saved) {
  if (is_frozen_in_open_loop(task)) return std::nullopt;
  try {
    return Compiled(task, step, saved);
  } catch (const compile::Unsupported&) {
    return std::nullopt;
  }
}

/// One run as generated code. Its snapshots are those of eager autograd, to which it hands what it
/// cannot do itself: a last block that is incomplete, offline learning, or a resumed run on a
/// machine with no compiler.
class CompiledProcessor final : public Processor {
 public:
  CompiledProcessor(const Task& task, double step, std::optional<Compiled> compiled)
      : spec_(task.filter),
        scene_(task.scene),
        backend_(task.backend),
        step_(step),
        compiled_(std::move(compiled)) {
    if (!compiled_) make_eager();
  }

  Pace pace() const override {
    return {.chunk = spec_.chunk_length.value_or(round_up(kChunkFrames, spec_.block)),
            .stride = eager_ ? eager_->pace().stride : spec_.block};
  }

  Index feed(const Frames& references) override {
    if (references.count < spec_.block) go_eager();
    if (eager_) return eager_->feed(references);
    references_ = references.data;
    return references.count - references.count % spec_.block;
  }

  void process(const Frames& outputs) override {
    if (eager_) return eager_->process(outputs);
    run(TracedFilter::kProcess, references_, outputs.data);
    references_ += spec_.block * spec_.references;
  }

  void adapt(const Frames& errors) override {
    eager_ ? eager_->adapt(errors) : run(TracedFilter::kAdapt, errors.data, nullptr);
  }

  void preview(const Frames& reference, const Frames& output) override {
    eager_ ? eager_->preview(reference, output)
           : run(TracedFilter::kPreview, reference.data, output.data);
  }

  LearntModel model(Index run) const override {
    return eager_ ? eager_->model(run) : learnt_model(filter().controller(), 0, 1);
  }
  bool learns_offline() const override {
    return eager_ ? eager_->learns_offline() : compiled_->traced->filter().learns_offline();
  }

  void learn_offline(std::span<const Chunk> stretches, Index epochs) override {
    go_eager();
    eager_->learn_offline(stretches, epochs);
  }

  Snapshot save() const override { return eager_ ? eager_->save() : filter().snapshot(); }

  void load(const Snapshot& snapshot, std::span<const RecentSignals> /*recent*/) override {
    has_new_estimate_ = false;
    compiled_ = try_compiling({spec_, scene_, backend_}, step_, &snapshot);
    eager_.reset();
    if (!compiled_) make_eager().load(snapshot, {});
  }

  void settle(std::span<const RecentSignals> recent) override {
    if (!has_new_estimate_) return;
    Snapshot state = save();
    // The filtered references were made with the old estimate.
    std::erase_if(state.history,
                  [](const auto& entry) { return entry.first.starts_with("filtered"); });
    load(state, recent);
  }

  void set_estimate(const FirMatrix& estimate, double uncertainty) override {
    spec_.estimate = estimate;
    spec_.uncertainty = uncertainty;
    has_new_estimate_ = true;
  }

 private:
  void run(TracedFilter::Stage stage, const double* input, double* output) {
    compiled_->program.run(stages_ + stage, input, output);
  }
  const AdaptiveFilter& filter() const {
    return compiled_->traced->in_state_of(compiled_->program);
  }

  Processor& make_eager() {
    eager_ = make_autograd_processor({spec_, scene_, backend_}, std::array{step_});
    return *eager_;
  }

  void go_eager() {
    if (eager_) return;
    const Snapshot state = save();
    make_eager().load(state, {});
  }

  FilterSpec spec_;
  Scene scene_;
  Backend backend_;
  double step_;
  std::optional<Compiled> compiled_;
  std::unique_ptr<Processor> eager_;
  Index stages_ = interface_of({spec_, scene_, backend_}).previews ? 3 : 2;
  const double* references_ = nullptr;
  bool has_new_estimate_ = false;
};

// Runs with the same step share one recording.
Processors make_compiled(const Task& task, std::span<const double> steps) {
  if (task.filter.model.type->in_subbands) return just(make_autograd_processor(task, steps));
  std::map<double, std::optional<Compiled>> by_step;
  return one_for_each(steps, [&](double step) {
    if (!by_step.contains(step)) by_step[step] = try_compiling(task, step, nullptr);
    return std::make_unique<CompiledProcessor>(task, step, by_step[step]);
  });
}

double parameters_of(const FilterSpec& spec) {
  return static_cast<double>(spec.model.type->parameters(spec.model.options, spec.sizes(1)));
}

// Recording keeps every tensor of five steps, and filters directly where autograd would use FFTs.
bool is_too_large(const FilterSpec& spec) {
  constexpr double kMostProducts = 3e7, kMostOptimizerBytes = 3e8;
  const double parameters = parameters_of(spec);
  Index rows = spec.block + spec.estimate.taps - 1;
  if (spec.model.type->is_fir) rows = std::min(rows, spec.block * spec.mics());
  const auto bytes = spec.optimizer.type->bytes;
  return parameters * static_cast<double>(rows) > kMostProducts ||
         (bytes != nullptr && bytes(parameters, 1) > kMostOptimizerBytes);
}

double steps_of(const FilterSpec& spec) {
  return spec.duration * spec.rate / static_cast<double>(spec.block);
}

// Rough figures for a core of about 3 GHz. They need only tell the cases that gain many times over
// from those that gain nothing.
bool eager_ends_sooner(const FilterSpec& spec, const compile::Trace& trace, Index trials) {
  constexpr double kCycle = 0.3e-9, kOperation = 1.5e-6, kFftForEachWeight = 30e-9;
  constexpr double kStartingCompiler = 0.05, kCompilingStatement = 5e-3;
  double compiled = 0;
  for (const compile::Statement& statement : trace.graph()->statements)
    compiled += kCycle * compile::best_inner_loop(statement).cycles;
  const double parameters = parameters_of(spec);
  const bool has_ffts = spec.block + spec.estimate.taps > 24 && !spec.optimizer.type->least_squares;
  const double eager =
      has_ffts ? std::min(3 * compiled, kFftForEachWeight * parameters) : 3 * compiled;
  // A batch of trials shares the fixed cost of each eager operation.
  const auto runs = static_cast<double>(trials);
  const double gain = kOperation * static_cast<double>(trace.operations()) * std::ceil(runs / 16) +
                      runs * (eager - compiled);
  return steps_of(spec) * gain <
         kStartingCompiler +
             kCompilingStatement * static_cast<double>(trace.graph()->statements.size());
}

}  // namespace

CompilePlan plan_compiling(const Task& task, std::optional<Index> trials) {
  const FilterSpec& spec = task.filter;
  if (spec.model.type->in_subbands) return {kInSubbands};
  if (is_frozen_in_open_loop(task) || is_too_large(spec))
    return {"this much work in a step is faster by FFT", true};
  // So few steps take eager autograd about as long as one compilation, whatever they are.
  constexpr double kFewSteps = 200;
  if (trials && static_cast<double>(*trials) * steps_of(spec) < kFewSteps)
    return {kNotWorthIt, true};
  try {
    const TracedFilter traced =
        TracedFilter::after_noise(spec, precision_of(task.backend), interface_of(task));
    if (trials && eager_ends_sooner(spec, traced.trace(), *trials)) return {kNotWorthIt, true};
    traced.trace().check(compile::Program(traced.trace().graph()));
    return {};
  } catch (const compile::Unsupported& reason) {
    return {reason.what()};
  }
}

void require_recordable(const FilterSpec& spec, bool float64) {
  if (spec.model.type->in_subbands) throw compile::Unsupported(kInSubbands);
  if (is_too_large(spec))
    throw compile::Unsupported(
        "its blocks are too long, or its filters too large, to do without FFTs");
  const TracedFilter traced =
      TracedFilter::after_noise(spec, precision_of({.float64 = float64}), {});
  std::optional<compile::Program> program;
  try {
    program.emplace(traced.trace().graph());
  } catch (const compile::Unsupported&) {
    return;  // With no compiler, the recordings' agreement is all that can be checked.
  }
  traced.trace().check(*program);
}

Implementation compiled_step() {
  return {"compiled", Engine::kCompiled,
          [](const Task& task) { return plan_compiling(task).why_eager; }, make_compiled};
}

}  // namespace antiphase
