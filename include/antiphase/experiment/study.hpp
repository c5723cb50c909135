#pragma once

#include <exception>

#include "study/checkpoint.hpp"
#include "processors/export_c.hpp"

namespace antiphase {

/// Hears of a study as it runs. Calls come from any thread, but one at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `reduction_db` is that of the latest chunk.
  virtual void progress(double /*fraction*/, double /*reduction_db*/) {}
  /// For a study of one case: its first trial goes on after `frames` frames, which is 0 at a start.
  virtual void begin_errors(Index /*frames*/) {}
  /// The next errors of that trial.
  virtual void errors(const Signal& /*chunk*/) {}
  /// A checkpoint is about to count on the errors so far.
  virtual void secure_errors() {}
  /// Asked between chunks. The study then saves its state, and throws `Interrupted`.
  virtual bool wants_stop() { return false; }
};

struct Interrupted : std::exception {};

struct Result {
  std::vector<Case> cases;
  /// One for each case.
  std::vector<Outcome> outcomes;
  std::optional<Detail> detail;
  /// After a single case has diverged: a step that was tried and did not.
  std::optional<double> working_step;
  /// The time from inputs in memory to errors in memory, without the search for a step.
  double seconds = 0;
  /// One for each case: the Wiener filter's outcome, or null if it was not asked for.
  std::vector<std::shared_ptr<const Outcome>> bounds = {};
  /// With `--export-c`: the filter as C.
  std::optional<ExportedC> exported_c = {};

  /// A single case has diverged if any trial has; a comparison, only if every case has.
  bool diverged() const;
};

/// Every trial of every case, as jobs.
class Study {
 public:
  /// With a checkpoint, finished jobs are not run again, and the others save their state every
  /// `save_seconds`. It must already hold this manifest.
  Study(Checkpoint::Manifest manifest, Observer& observer, const Checkpoint* checkpoint = nullptr,
        double save_seconds = 30);

  /// Gives a step to each case that has none, and cuts the trials into jobs.
  static Checkpoint::Manifest plan(std::vector<Case> cases);

  Result run();
  /// Runs only the jobs of one shard, counted from 1, into the checkpoint. Returns how many it has.
  Index run_shard(Index shard);
  /// The shards that have jobs with no result yet.
  std::vector<Index> unfinished_shards() const;

 private:
  class Monitor;

  Index shard_of(Index job) const { return job % manifest_.shards + 1; }
  std::vector<BatchResult> run_jobs(const std::vector<Index>& jobs);
  /// Empty if it was stopped.
  std::optional<BatchResult> run_job(Index job, Monitor& monitor) const;
  /// Runs the jobs from `first` on, and adds their outcomes to `result`.
  void run_round(Index first, Result& result);
  /// Gives a lower step to each of the `suspects` whose default step failed, and returns those.
  std::vector<Index> lower_failed_steps(const std::vector<Index>& suspects, Result& result);

  Checkpoint::Manifest manifest_;
  Observer& observer_;
  const Checkpoint* checkpoint_;
  double save_seconds_;
};

/// The whole way from a description to a result.
Result run(const Experiment& experiment);

}  // namespace antiphase
