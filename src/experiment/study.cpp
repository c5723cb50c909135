#include "antiphase/experiment/study.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "antiphase/core/parallel.hpp"
#include "antiphase/core/stopwatch.hpp"
#include "antiphase/experiment/bound.hpp"
#include "antiphase/experiment/step_search.hpp"

namespace antiphase {
namespace {

// Threads within an operation pay only when there is one job, and its steps are large.
Index operation_threads(const Case& one, const Job& job, Index jobs) {
  const FilterSpec& filter = one.setup->filter;
  const Index weights = std::ssize(job.runs) * filter.sizes(1).linear_weights();
  return jobs == 1 && weights * filter.mics() >= (1 << 19) ? one.threads() : 1;
}

// By the end of its chunk a diverged run's weights are lost, so it is run again up to that frame.
void keep_model_after(const Case& one, Index frames, Detail& detail) {
  Setup setup = *one.setup;
  setup.scene.frames = frames;
  Simulation simulation(setup, {{0, one.step()}});
  while (!simulation.done()) simulation.advance();
  detail.keep_model(simulation.engine());
}

// A subband model's taps only depict it, so they are given for the reference as it was recorded.
void undo_shift(FirMatrix& weights, Index shift) {
  const FirMatrix learnt = weights;
  for (Index i = 0; i < std::ssize(weights.values); ++i) {
    const Index tap = i % weights.taps - shift;
    weights.values[i] = tap >= 0 && tap < weights.taps ? learnt.values[i - shift] : 0;
  }
}

// The kernel tries the whole signal. Autograd is slow, and stops well after the old divergence.
std::optional<double> working_step(const Case& one, const Score& diverged) {
  if (!one.takes_step()) return std::nullopt;
  const Setup& setup = *one.setup;
  const double searched =
      one.step_was_searched ? one.step() : default_step(setup, search_step(setup, one.loudest));
  const Index frames =
      setup.backend.kernel ? setup.scene.frames : std::max<Index>(4 * diverged.frames, 32768);
  return first_stable_step(setup, {diverged.trial, std::min(searched, one.step() / 2)}, frames);
}

}  // namespace

/// Passes the jobs' news to the observer, one at a time, and adds up their progress.
class Study::Monitor {
 public:
  Monitor(Observer& observer, Index jobs) : observer_(observer), jobs_(static_cast<double>(jobs)) {}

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
      observer.progress(done_ / jobs_, reduction_db_);
    });
  }

 private:
  Observer& observer_;
  std::mutex mutex_;
  double jobs_, done_ = 0, reduction_db_ = 0;
};

bool Result::diverged() const {
  if (outcomes.size() == 1) return outcomes[0].first_diverged() != nullptr;
  return std::ranges::all_of(outcomes,
                             [](const Outcome& outcome) { return outcome.sound_trials() == 0; });
}

Study::Study(Checkpoint::Manifest manifest, Observer& observer, const Checkpoint* checkpoint,
             double save_seconds)
    : manifest_(std::move(manifest)),
      observer_(observer),
      checkpoint_(checkpoint),
      save_seconds_(save_seconds) {}

Checkpoint::Manifest Study::plan(std::vector<Case> cases) {
  choose_steps(cases);
  std::vector<Job> jobs = plan_jobs(cases);
  return {"", std::move(cases), std::move(jobs)};
}

std::optional<JobResult> Study::run_job(Index job, Monitor& monitor) const {
  const Job& batch = manifest_.jobs[job];
  const Case& first = manifest_.cases[batch.cases[0]];
  const bool detailed = job == 0 && manifest_.cases.size() == 1;
  set_operation_threads(operation_threads(first, batch, std::ssize(manifest_.jobs)));
  // A batch is sized for the whole card.
  static std::mutex gpu;
  std::unique_lock turn(gpu, std::defer_lock);
  if (first.setup->backend.device == "cuda") {
    turn.lock();
    if (monitor.tell(std::mem_fn(&Observer::wants_stop))) return std::nullopt;
  }
  JobRunner runner(manifest_.cases, batch, detailed);
  const Simulation& simulation = runner.simulation();
  if (const auto state = checkpoint_ != nullptr ? checkpoint_->state(job) : std::nullopt)
    runner.resume(*state);
  if (detailed)
    monitor.tell(
        [&](Observer& observer) { observer.begin_errors(simulation.track(0).meter.frames); });
  const auto save = [&](const auto& contents) {
    if (detailed) monitor.tell(std::mem_fn(&Observer::secure_errors));
    checkpoint_->save(job, contents);
  };

  Stopwatch since_saved;
  for (double done = 0; !simulation.done();) {
    runner.advance();
    if (detailed && simulation.measured(0) > 0) {
      monitor.tell([&](Observer& observer) {
        observer.errors(simulation.response(0).error.slice(0, simulation.measured(0)));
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
  JobResult result = runner.result();
  if (checkpoint_ != nullptr) save(result);
  return result;
}

std::vector<JobResult> Study::run_jobs(const std::vector<Index>& jobs) {
  Monitor monitor(observer_, std::ssize(jobs));
  std::vector<JobResult> results(jobs.size());
  parallel_for(std::ssize(jobs), manifest_.cases[0].threads(), [&](Index i) {
    if (auto saved = checkpoint_ != nullptr ? checkpoint_->result(jobs[i]) : std::nullopt) {
      results[i] = std::move(*saved);
      monitor.add_progress(1, nullptr);
      return;
    }
    // A stop is passed on only once every job has ended, so that it hides no failure to save.
    auto result =
        monitor.tell(std::mem_fn(&Observer::wants_stop)) ? std::nullopt : run_job(jobs[i], monitor);
    if (result) results[i] = std::move(*result);
  });
  if (std::ranges::any_of(results, [](const JobResult& result) { return result.outcomes.empty(); }))
    throw Interrupted();
  return results;
}

Result Study::run_all() {
  std::vector<Index> jobs(manifest_.jobs.size());
  std::iota(jobs.begin(), jobs.end(), 0);
  const bool from_scratch = checkpoint_ == nullptr || !checkpoint_->has_progress();
  const Stopwatch stopwatch;
  std::vector<JobResult> parts = run_jobs(jobs);
  Result result{manifest_.cases,
                std::vector<Outcome>(manifest_.cases.size()),
                std::move(parts[0].detail),
                {}};
  for (const JobResult& part : parts) {
    for (const auto& [index, outcome] : part.outcomes) {
      result.outcomes[index].add(outcome);
      result.seconds += outcome.seconds;
    }
  }
  // Jobs overlap on several cores, so the clock tells their time, if it saw all of them.
  if (jobs.size() > 1 && from_scratch) result.seconds = stopwatch.seconds();
  return result;
}

// The trial runs saw only part of the signal, and only the squared loss. So a default step can
// diverge or make things louder, and then it is replaced.
void Study::handle_failure(Result& result) {
  Case& one = manifest_.cases[0];
  for (int attempt = 0;; ++attempt) {
    const Stopwatch stopwatch;
    const Score* diverged = result.outcomes[0].first_diverged();
    const bool may_retry = one.step_was_searched && attempt < 3;
    if (diverged == nullptr &&
        (!may_retry || result.outcomes[0].pooled().whole.reduction_db() > -1))
      break;
    const std::optional<double> step =
        diverged != nullptr ? working_step(one, *diverged) : one.step() / 8;
    if (!may_retry || !step) {
      result.working_step = step;
      break;
    }
    one.experiment.step = step;
    one.search_seconds += result.seconds + stopwatch.seconds();
    manifest_.jobs = plan_jobs(manifest_.cases);
    if (checkpoint_ != nullptr) checkpoint_->restart(manifest_);
    result = run_all();
  }
  if (const Score& first = result.outcomes[0].scores[0]; first.diverged)
    keep_model_after(one, first.frames, *result.detail);
}

Result Study::run() {
  Result result = run_all();
  if (result.detail) handle_failure(result);
  result.bounds = wiener_bounds(result.cases);
  if (result.detail && result.cases[0].setup->filter.model.type->in_subbands)
    undo_shift(result.detail->weights, result.cases[0].reference_shift);
  return result;
}

Index Study::run_shard(Index shard) {
  std::vector<Index> jobs;
  for (Index job = 0; job < std::ssize(manifest_.jobs); ++job) {
    if (shard_of(job) == shard) jobs.push_back(job);
  }
  return std::ssize(run_jobs(jobs));
}

std::vector<Index> Study::unfinished_shards() const {
  std::set<Index> shards;
  for (Index job = 0; job < std::ssize(manifest_.jobs); ++job) {
    if (!checkpoint_->has_result(job)) shards.insert(shard_of(job));
  }
  return {shards.begin(), shards.end()};
}

Result run(const Experiment& experiment) {
  Observer silent;
  return Study(Study::plan(prepare({{"", experiment}})), silent).run();
}

}  // namespace antiphase
