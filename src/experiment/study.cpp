#include "antiphase/experiment/study.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "antiphase/core/parallel.hpp"
#include "antiphase/core/stopwatch.hpp"
#include "antiphase/experiment/jobs.hpp"
#include "antiphase/experiment/step_search.hpp"

namespace antiphase {
namespace {

// Threads within an operation pay only when there is one job, and its steps are large.
Index operation_threads(const Case& first, Index jobs) {
  const FilterSpec& filter = first.setup->filter;
  const Index weights = first.trials() * filter.references * filter.sources() * filter.taps;
  return jobs == 1 && weights * filter.mics() >= (1 << 19) ? first.threads() : 1;
}

void keep_model(const Simulation& simulation, Detail& detail) {
  detail.weights = simulation.engine().weights(0);
  detail.fuzzy_systems = simulation.engine().fuzzy_systems(0);
  std::erase_if(detail.fuzzy_systems,
                [](const FuzzySystem& system) { return !system.is_finite(); });
}

// Adds up the jobs' progress, and follows the first trial of a single case.
class Monitor {
 public:
  Monitor(Result& result, Observer& observer, Index jobs)
      : result_(result), observer_(observer), done_(jobs) {
    if (result.cases.size() > 1) return;
    result.detail = Detail();
    observer.begin_errors();
  }

  void after_chunk(Index job, const Simulation& simulation) {
    const std::scoped_lock lock(mutex_);
    const Simulation::Track& track = simulation.track(0);
    if (job == 0 && result_.detail) {
      result_.detail->sketch.add(result_.cases[0].setup->scene, simulation.chunk(0), track.response,
                                 track.sound);
      observer_.errors(track.response.error.slice(0, track.sound));
      if (simulation.done()) keep_model(simulation, *result_.detail);
    }
    const double fraction = simulation.done() ? 1
                                              : static_cast<double>(simulation.position()) /
                                                    static_cast<double>(simulation.layout().frames);
    total_ += fraction - std::exchange(done_[job], fraction);
    if (track.diverged) return;
    observer_.progress(total_ / static_cast<double>(done_.size()),
                       decibels(energy(simulation.chunk(0).disturbance.values),
                                energy(track.response.error.values)));
  }

 private:
  Result& result_;
  Observer& observer_;
  std::mutex mutex_;
  std::vector<double> done_;
  double total_ = 0;
};

void run_jobs(Result& result, Observer& observer) {
  const std::vector<Job> jobs = plan_jobs(result.cases);
  const Case& first = result.cases[0];
  Monitor monitor(result, observer, std::ssize(jobs));
  std::vector<JobResult> parts(jobs.size());
  const Stopwatch stopwatch;
  parallel_for(std::ssize(jobs), first.threads(), [&](Index job) {
    if (!result.cases[jobs[job].cases[0]].setup->backend.kernel || first.compares_engines()) {
      set_operation_threads(operation_threads(first, std::ssize(jobs)));
    }
    parts[job] = run_job(result.cases, jobs[job], [&](const Simulation& simulation) {
      monitor.after_chunk(job, simulation);
    });
  });
  result.outcomes.assign(result.cases.size(), {});
  for (const JobResult& part : parts) {
    for (const auto& [index, outcome] : part) result.outcomes[index].add(outcome);
  }
  result.seconds = jobs.size() == 1 ? result.outcomes[0].seconds : stopwatch.seconds();
}

// By the end of its chunk a diverged run's weights are lost, so it is run again up to that frame.
void keep_model_after(const Case& one, Index frames, Detail& detail) {
  Setup setup = *one.setup;
  setup.scene.frames = frames;
  Simulation simulation(setup, {{0, one.step()}});
  while (!simulation.done()) simulation.advance();
  keep_model(simulation, detail);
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

void handle_divergence(Result& result, Observer& observer) {
  Case& one = result.cases[0];
  for (int attempt = 0; const Score* diverged = result.outcomes[0].first_diverged(); ++attempt) {
    const Stopwatch stopwatch;
    const std::optional<double> step = working_step(one, *diverged);
    // The trial runs saw only part of the signal, so a default step can fail. Then it is replaced.
    if (!one.step_was_searched || !step || attempt == 3) {
      result.detail->working_step = step;
      break;
    }
    one.experiment.step = step;
    one.search_seconds += result.seconds + stopwatch.seconds();
    run_jobs(result, observer);
  }
  if (const Score& first = result.outcomes[0].scores[0]; first.diverged) {
    keep_model_after(one, first.frames, *result.detail);
  }
}

}  // namespace

bool Result::diverged() const {
  if (outcomes.size() == 1) return outcomes[0].first_diverged() != nullptr;
  return std::ranges::all_of(outcomes,
                             [](const Outcome& outcome) { return outcome.sound_trials() == 0; });
}

Result run_study(std::vector<Case> cases, Observer& observer) {
  choose_steps(cases);
  Result result;
  result.cases = std::move(cases);
  run_jobs(result, observer);
  if (result.detail) handle_divergence(result, observer);
  return result;
}

Result run(const Experiment& experiment) {
  Observer silent;
  return run_study(prepare({{"", experiment}}), silent);
}

}  // namespace antiphase
