#pragma once

#include <vector>

#include "antiphase/experiment/outcome.hpp"
#include "setup/job.hpp"
#include "simulation/sketch.hpp"

namespace antiphase {

/// Runs that go through one engine together, along its run axis.
struct Batch {
  /// For each run, the index of its case.
  std::vector<Index> cases;
  std::vector<Run> runs;
};

/// Cuts the cases' trials into batches. The cut depends on the cases and any GPU's memory alone,
/// so that neither threads nor shards can change a result. The first batch starts with the first
/// trial.
std::vector<Batch> plan_batches(const std::vector<Case>& cases);
/// The same for the cases with these indices.
std::vector<Batch> plan_batches(const std::vector<Case>& cases, const std::vector<Index>& indices);

/// The outcome of one run of a simulation, which is this trial of the case.
Outcome outcome_of(const Case& one, const Simulation& simulation, Index run, Index trial);

/// What only a study of one case has: its first trial in detail.
struct Detail {
  Sketch sketch;
  /// At the end, or just before the run diverged. Empty if the model has no linear taps.
  FirMatrix weights;
  std::vector<FuzzySystem> fuzzy_systems;
  /// All that a model other than FIR needs to start from here.
  NamedArrays parameters;
  /// Ŝ, if it was learnt.
  FirMatrix estimate;
  /// As in `LearntModel`.
  Signal echo_timing = {};

  void keep_model(LearntModel model);
};

struct BatchResult {
  /// Its share of each of its cases, with the case's index.
  std::vector<std::pair<Index, Outcome>> outcomes;
  std::optional<Detail> detail;
};

struct SimulationState {
  Progress progress;
  Snapshot snapshot;
};

/// A batch that is under way.
struct BatchState {
  SimulationState main;
  /// For `--engine both`: autograd, and how it has compared so far.
  std::optional<SimulationState> shadow;
  double largest_difference = 0, largest_error = 0;
  Sketch sketch;
};

/// Takes one batch through its signal.
class BatchRunner {
 public:
  /// `cases` and `batch` must outlive it. `detailed` keeps the `Detail` of its first run.
  BatchRunner(const std::vector<Case>& cases, const Batch& batch, bool detailed);

  const Simulation& simulation() const { return main_; }
  void advance();

  bool can_save() const;
  BatchState state() const;
  void resume(const BatchState& state);

  BatchResult result() const;

 private:
  void follow_with_autograd();

  const std::vector<Case>& cases_;
  const Batch& batch_;
  Setup setup_;
  bool detailed_;
  Simulation main_;
  Setup shadow_setup_;
  std::optional<Simulation> shadow_;
  double largest_difference_ = 0, largest_error_ = 0;
  Sketch sketch_;
};

}  // namespace antiphase
