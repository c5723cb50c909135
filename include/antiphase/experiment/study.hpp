#pragma once

#include <exception>

#include "antiphase/experiment/experiment.hpp"
#include "antiphase/experiment/outcome.hpp"

namespace antiphase {

/// Hears of a study as it runs. Calls come from any thread, but one at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `reduction_db` is that of the latest chunk.
  virtual void progress(double /*fraction*/, double /*reduction_db*/) {}
  /// For a study of one case: its first trial goes on after `frames` frames, which is 0 at a start.
  virtual void begin_errors(Index /*frames*/) {}
  /// If that trial has a suppressor of residual echo: its next output, just before the same frames'
  /// errors.
  virtual void cleaned(const Signal& /*chunk*/) {}
  /// The next errors of that trial.
  virtual void errors(const Signal& /*chunk*/) {}
  /// A checkpoint is about to count on the errors so far.
  virtual void secure_errors() {}
  /// Asked between chunks. The study then saves its state, and throws `Interrupted`.
  virtual bool wants_stop() { return false; }
};

struct Interrupted : std::exception {};

/// The figures of a study.
struct Outcomes {
  /// One for each case.
  std::vector<Outcome> outcomes;
  /// One for each case: the Wiener filter's outcome, or null if it was not asked for.
  std::vector<std::shared_ptr<const Outcome>> bounds;
  /// After a single case has diverged: a step that was tried and did not.
  std::optional<double> working_step;
  /// The time from inputs in memory to errors in memory, without the search for a step.
  double seconds = 0;

  /// A single case has diverged if any trial has; a comparison, only if every case has.
  bool diverged() const;
};

/// A case as it ran. Its experiment has every default spelled out, and so repeats it.
struct SettledCase : NamedExperiment {
  /// What the user should know of how it ran.
  std::vector<std::string> notes;
  /// "kernel", "compiled" or "autograd".
  std::string engine;
  /// How long a live canceller would hold a sample back, in frames.
  Index latency = 0;
};

struct Result : Outcomes {
  std::vector<SettledCase> cases;

  // Only a study of one case has the rest, which is of its first trial.

  /// The final taps, as [source, reference, tap]. Empty if the model has no linear taps.
  FirMatrix weights;
  /// All that was learnt, as weights.pt holds it.
  NamedArrays model;
  /// With `RunOptions::keep_errors`: the error, as [time, mic].
  Signal errors;
};

/// Where a study goes. None of this changes its numbers.
struct RunOptions {
  /// The folder for its checkpoint, its result files and its report. Empty to write no files.
  std::string folder = {};
  /// Whether to replace an earlier result there, or to go on with a stopped run.
  bool overwrite = false, resume = false;
  /// The time between checkpoints.
  double save_seconds = 30;
  bool keep_errors = false;
  Observer* observer = nullptr;
};

/// A setting, by the name of its flag, with the values to try.
struct Sweep {
  std::string setting;
  std::vector<std::string> values;
};

/// `base` with every combination of the values. Each case is named after its values.
std::vector<NamedExperiment> sweep(const Experiment& base, const std::vector<Sweep>& sweeps);

/// Runs one case. Bad input throws `InputError`.
Result run(const Experiment& experiment, const RunOptions& options = {});
/// Runs and compares cases of one job.
Result compare(const std::vector<NamedExperiment>& cases, const RunOptions& options = {});

}  // namespace antiphase
