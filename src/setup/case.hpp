#pragma once

#include <memory>

#include "antiphase/experiment/registry.hpp"
#include "setup/inputs.hpp"
#include "simulation/simulation.hpp"

namespace antiphase {

struct FilterJob;

/// A validated request, in `experiment`, and all that was resolved from it.
struct Case : NamedExperiment {
  const FilterJob* job = nullptr;
  const registry::Algorithm* algorithm = nullptr;
  std::shared_ptr<const Inputs> inputs;
  /// Shared by cases that differ only in their step, which can run in one batch.
  std::shared_ptr<const Setup> setup;
  std::vector<std::string> notes;
  /// Figures that change if any input file does.
  std::vector<double> fingerprint;
  /// Where the reference is loudest, in frames.
  Index loudest = 0;
  /// Where a recorded echo was found, and how much later the filter gets the reference than the
  /// file has it.
  std::optional<Alignment> alignment;
  Index reference_shift = 0;
  /// The drift that was taken out of the reference.
  double corrected_drift = 0;
  /// What each reference is multiplied by. Empty unless they are normalised.
  std::vector<double> reference_gains;
  bool keeps_offsets = false;
  /// The trials that run, which are fewer than were asked for if they would be identical.
  Index trial_count = 1;
  /// `--step`, or what trial runs found. Empty before that, and if it takes none.
  std::optional<double> chosen_step;
  bool step_was_searched = false;
  /// The time spent on finding the step and the alignment.
  double search_seconds = 0;

  bool takes_step() const {
    return !setup->filter.frozen && setup->filter.optimizer.type->default_step != nullptr;
  }
  /// An optimizer that takes none applies its whole update: a step of one.
  double step() const { return takes_step() ? chosen_step.value() : 1; }
  /// How long a live canceller would hold a sample back, in frames.
  Index latency() const;
  Index trials() const { return trial_count; }
  Index threads() const;
  bool compares_engines() const {
    return experiment.engine == "both" && !setup->backend.is_eager();
  }
  /// The request with every default spelled out, so that a later default cannot change a stored
  /// run.
  Experiment settled() const;
};

/// Opens and checks the inputs, and settles everything but the steps. Cases share what they can.
std::vector<Case> prepare(const std::vector<NamedExperiment>& experiments);

/// Gives a step to each case that has none.
void choose_steps(std::vector<Case>& cases);

/// Each case's name and settled experiment.
std::vector<NamedExperiment> settled(const std::vector<Case>& cases);

/// The setup with this trial's draws. The levels, and so ε, stay those of the first trial.
Setup setup_of_trial(const Case& one, Index trial);

}  // namespace antiphase
