#pragma once

#include "antiphase/experiment/case.hpp"
#include "antiphase/experiment/outcome.hpp"
#include "antiphase/sim/sketch.hpp"

namespace antiphase {

/// Hears of a study as it runs. Calls come from any thread, but one at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `reduction_db` is that of the latest chunk.
  virtual void progress(double /*fraction*/, double /*reduction_db*/) {}
  /// For a study of one case: its first trial starts, or starts over.
  virtual void begin_errors() {}
  /// The next errors of that trial.
  virtual void errors(const Signal& /*chunk*/) {}
};

/// What only a study of one case has: its first trial in detail.
struct Detail {
  Sketch sketch;
  /// At the end, or just before the run diverged. Empty if the model has no linear taps.
  FirMatrix weights;
  std::vector<FuzzySystem> fuzzy_systems;
  /// After a divergence: a step that was tried and did not diverge.
  std::optional<double> working_step;
};

struct Result {
  std::vector<Case> cases;
  /// One for each case.
  std::vector<Outcome> outcomes;
  std::optional<Detail> detail;
  /// The wall time from inputs in memory to errors in memory, without the search for a step.
  double seconds = 0;

  /// A single case has diverged if any trial has; a comparison, only if every case has.
  bool diverged() const;
};

/// Runs every trial of every case. Cases without a step get one first.
Result run_study(std::vector<Case> cases, Observer& observer);

/// The whole way from a description to a result.
Result run(const Experiment& experiment);

}  // namespace antiphase
