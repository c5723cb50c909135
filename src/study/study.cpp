#include "study/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "setup/c_export.hpp"
#include "setup/step_search.hpp"
#include "signals/signal_effects.hpp"
#include "simulation/operation_threads.hpp"
#include "study/bound.hpp"

namespace antiphase {
namespace {

// Threads within an operation pay only when there is one batch, and its steps are large.
Index operation_threads(const Case& one, const Batch& batch, Index batches) {
  const FilterSpec& filter = one.setup->filter;
  const Index weights = std::ssize(batch.runs) * filter.sizes(1).linear_weights();
  return batches == 1 && weights * filter.mics() >= (1 << 19) ? one.threads() : 1;
}

// By the end of its chunk a diverged run's weights are lost, so it is run again up to that frame.
void keep_model_after(const Case& one, Index frames, Detail& detail) {
  Setup setup = *one.setup;
  setup.scene.frames = frames;
  Simulation simulation(setup, {{0, one.step()}});
  while (!simulation.done()) simulation.advance();
  detail.keep_model(simulation.loop().model(0));
}

// The filter of a case may see its references moved, scaled, or without their offsets. This
// restates its taps, its echo's timing, and a fuzzy system that stands alone, for the files as they
// were recorded.
void restate_as_recorded(const Case& one, Detail& detail) {
  if (FirMatrix& weights = detail.weights; !weights.values.empty()) {
    weights = with_input_gains(weights, one.reference_gains)
                  .tap_range(-one.reference_shift,
                             weights.taps + std::max<Index>(one.reference_shift, 0));
  }
  for (Index row = 0; row < detail.echo_timing.frames; ++row) {
    double* timing = detail.echo_timing.row(row);
    timing[1] += 1000 * (static_cast<double>(one.reference_shift) / one.setup->scene.rate +
                         one.corrected_drift * timing[0]);
    timing[2] += 1e6 * one.corrected_drift;
  }
  for (FuzzySystem& system : detail.fuzzy_systems) {
    if (system.stands_alone) one.job->restate_as_recorded(one, system);
  }
}

// The fast engines try the whole signal. Autograd is slow, and stops well after the old divergence.
std::optional<double> working_step(const Case& one, const Score& diverged) {
  if (!one.takes_step()) return std::nullopt;
  const Setup& setup = *one.setup;
  const double searched =
      one.step_was_searched ? one.step() : default_step(setup, search_step(setup, one.loudest));
  const Index frames =
      !setup.backend.is_eager() ? setup.scene.frames : std::max<Index>(4 * diverged.frames, 32768);
  return first_stable_step(setup_of_trial(one, diverged.trial),
                           {diverged.trial, std::min(searched, one.step() / 2)}, frames);
}

// The trial runs saw only part of the signal, and only the squared loss. So a default step can
// diverge or make things louder. Empty if it did neither, or if no lower step is stable.
std::optional<double> replacement_step(const Case& one, const Outcome& outcome) {
  if (!one.step_was_searched) return std::nullopt;
  if (const Score* diverged = outcome.first_diverged()) return working_step(one, *diverged);
  return outcome.pooled().whole.reduction_db() > -1 ? std::nullopt : std::optional(one.step() / 8);
}

}  // namespace

/// Passes the batches' news to the observer, one at a time, and adds up their progress.
class Study::Monitor {
 public:
  Monitor(Observer& observer, Index batches)
      : observer_(observer), batches_(static_cast<double>(batches)) {}

  template <class Call>
  auto tell(const Call& call) {
    const std::scoped_lock lock(mutex_);
    return call(observer_);
  }

  void add_progress(double share, const Simulation* simulation) {
    const bool measured =
        simulation != nullptr && simulation->measured(0) > 0 && !simulation->track(0).diverged;
    const double reduction = measured ? decibels(energy(simulation->chunk(0).disturbance.values),
                                                 energy(simulation->response(0).error.values))
                                      : 0;
    tell([&](Observer& observer) {
      done_ += share;
      if (measured) reduction_db_ = reduction;
      observer.progress(done_ / batches_, reduction_db_);
    });
  }

 private:
  Observer& observer_;
  std::mutex mutex_;
  double batches_, done_ = 0, reduction_db_ = 0;
};

bool Outcomes::diverged() const {
  if (outcomes.size() == 1) return outcomes[0].first_diverged() != nullptr;
  return std::ranges::all_of(outcomes,
                             [](const Outcome& outcome) { return outcome.stable_trials() == 0; });
}

Study::Study(Checkpoint::Manifest manifest, Observer& observer, const Checkpoint* checkpoint,
             double save_seconds)
    : manifest_(std::move(manifest)),
      observer_(observer),
      checkpoint_(checkpoint),
      save_seconds_(save_seconds) {}

Checkpoint::Manifest Study::plan(std::vector<Case> cases) {
  choose_steps(cases);
  std::vector<Batch> batches = plan_batches(cases);
  return {"", std::move(cases), std::move(batches)};
}

std::optional<BatchResult> Study::run_batch(Index index, Monitor& monitor) const {
  const Batch& batch = manifest_.batches[index];
  const Case& first = manifest_.cases[batch.cases[0]];
  const bool detailed = manifest_.cases.size() == 1 && batch.runs[0].trial == 0;
  const OperationThreads threads(operation_threads(first, batch, std::ssize(manifest_.batches)));
  // A batch is sized for the whole card.
  static std::mutex gpu;
  std::unique_lock turn(gpu, std::defer_lock);
  if (first.setup->backend.device == "cuda") {
    turn.lock();
    if (monitor.tell(std::mem_fn(&Observer::wants_stop))) return std::nullopt;
  }
  BatchRunner runner(manifest_.cases, batch, detailed);
  const Simulation& simulation = runner.simulation();
  if (const auto state = checkpoint_ != nullptr ? checkpoint_->state(index) : std::nullopt)
    runner.resume(*state);
  if (detailed)
    monitor.tell(
        [&](Observer& observer) { observer.begin_errors(simulation.track(0).meter.frames); });
  const auto save = [&](const auto& contents) {
    if (detailed) monitor.tell(std::mem_fn(&Observer::secure_errors));
    checkpoint_->save(index, contents);
  };

  Stopwatch since_saved;
  for (double done = 0; !simulation.done();) {
    runner.advance();
    if (detailed && simulation.measured(0) > 0) {
      monitor.tell([&](Observer& observer) {
        const Response& response = simulation.response(0);
        if (response.cleaned.channels > 0)
          observer.cleaned(response.cleaned.slice(0, simulation.measured(0)));
        observer.errors(response.error.slice(0, simulation.measured(0)));
      });
    }
    monitor.add_progress(
        simulation.fraction_done() - std::exchange(done, simulation.fraction_done()), &simulation);
    if (simulation.done() || !runner.can_save()) continue;
    const bool stopping = monitor.tell(std::mem_fn(&Observer::wants_stop));
    if (checkpoint_ != nullptr && (stopping || since_saved.seconds() >= save_seconds_)) {
      save(runner.state());
      since_saved = {};
    }
    if (stopping) return std::nullopt;
  }
  BatchResult result = runner.result();
  if (checkpoint_ != nullptr) save(result);
  return result;
}

std::vector<BatchResult> Study::run_batches(const std::vector<Index>& batches) {
  Monitor monitor(observer_, std::ssize(batches));
  std::vector<BatchResult> results(batches.size());
  parallel_for(std::ssize(batches), manifest_.cases[0].threads(), [&](Index i) {
    if (auto saved = checkpoint_ != nullptr ? checkpoint_->result(batches[i]) : std::nullopt) {
      results[i] = std::move(*saved);
      monitor.add_progress(1, nullptr);
      return;
    }
    // A stop is passed on only once every batch has ended, so that it hides no failure to save.
    auto result = monitor.tell(std::mem_fn(&Observer::wants_stop)) ? std::nullopt
                                                                   : run_batch(batches[i], monitor);
    if (result) results[i] = std::move(*result);
  });
  if (std::ranges::any_of(results,
                          [](const BatchResult& result) { return result.outcomes.empty(); }))
    throw Interrupted();
  return results;
}

void Study::run_round(Index first, StudyResult& result) {
  std::vector<Index> batches(manifest_.batches.size() - first);
  std::iota(batches.begin(), batches.end(), first);
  const bool from_scratch = checkpoint_ == nullptr || !checkpoint_->has_progress();
  const Stopwatch stopwatch;
  std::vector<BatchResult> parts = run_batches(batches);
  result.detail = std::move(parts[0].detail);
  double seconds = 0;
  for (const BatchResult& part : parts) {
    for (const auto& [index, outcome] : part.outcomes) {
      result.outcomes[index].add(outcome);
      seconds += outcome.seconds;
    }
  }
  // Jobs overlap on several cores, so the clock tells their time, if it saw all of them.
  if (batches.size() > 1 && from_scratch) seconds = stopwatch.seconds();
  // A single case counts its failed rounds as part of the search for its step.
  result.seconds = seconds + (result.detail ? 0 : result.seconds);
}

std::vector<Index> Study::lower_failed_steps(const std::vector<Index>& suspects,
                                             StudyResult& result) {
  std::vector<Case>& cases = manifest_.cases;
  const bool on_gpu =
      std::ranges::any_of(cases, [](const Case& one) { return one.setup->backend.on_gpu(); });
  std::vector<Index> lowered = suspects;
  parallel_for(std::ssize(lowered), on_gpu ? 1 : cases[0].threads(), [&](Index i) {
    Case& one = cases[suspects[i]];
    Outcome& outcome = result.outcomes[suspects[i]];
    const OperationThreads threads(1);
    const Stopwatch stopwatch;
    const std::optional<double> step = replacement_step(one, outcome);
    if (!step) {
      lowered[i] = -1;
      return;
    }
    one.notes.push_back(
        fmt::format("The default step {:g} {}, so the case ran again with {:g}.", one.step(),
                    outcome.first_diverged() != nullptr ? "diverged" : "made it louder", *step));
    one.chosen_step = step;
    one.search_seconds += std::exchange(outcome, {}).seconds + stopwatch.seconds();
  });
  std::erase(lowered, -1);
  return lowered;
}

// Cases whose default step fails run again, as further batches. Those batches follow from the
// results before them, so the manifest need not hold them: a resumed or merged study comes to the
// same ones.
StudyResult Study::run() {
  constexpr Index kMostRetries = 3;
  std::vector<Case>& cases = manifest_.cases;
  const OperationThreads threads(1);
  StudyResult result;
  result.outcomes.resize(cases.size());
  run_round(0, result);
  std::vector<Index> suspects(cases.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  for (Index retry = 0; retry < kMostRetries; ++retry) {
    suspects = lower_failed_steps(suspects, result);
    if (suspects.empty()) break;
    const Index first = std::ssize(manifest_.batches);
    std::ranges::move(plan_batches(cases, suspects), std::back_inserter(manifest_.batches));
    run_round(first, result);
  }
  result.cases = cases;
  result.bounds = wiener_bounds(cases);
  if (!result.detail) return result;

  const Outcome& outcome = result.outcomes[0];
  // A default step that was not replaced in the last round has no stable step below it.
  if (const Score* diverged = outcome.first_diverged();
      diverged != nullptr && (!suspects.empty() || !cases[0].step_was_searched))
    result.working_step = working_step(cases[0], *diverged);
  if (outcome.scores[0].diverged)
    keep_model_after(cases[0], outcome.scores[0].frames, *result.detail);
  restate_as_recorded(cases[0], *result.detail);
  result.exported_c = exported_c_of(cases[0], cases[0].step());
  return result;
}

Index Study::run_shard(Index shard) {
  std::vector<Index> batches;
  for (Index batch = 0; batch < std::ssize(manifest_.batches); ++batch) {
    if (shard_of(batch) == shard) batches.push_back(batch);
  }
  return std::ssize(run_batches(batches));
}

std::vector<Index> Study::unfinished_shards() const {
  std::set<Index> shards;
  for (Index batch = 0; batch < std::ssize(manifest_.batches); ++batch) {
    if (!checkpoint_->has_result(batch)) shards.insert(shard_of(batch));
  }
  return {shards.begin(), shards.end()};
}

}  // namespace antiphase
