#pragma once

#include <memory>

#include "setup/inputs.hpp"
#include "study/plan.hpp"
#include "signals/alignment.hpp"
#include "simulation/simulation.hpp"

namespace antiphase {

/// An experiment that is ready to run: its inputs are open and every default is filled in.
struct Case : NamedExperiment {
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
  bool step_was_searched = false;
  /// The time spent on finding the step and the alignment.
  double search_seconds = 0;

  bool takes_step() const {
    return !setup->filter.frozen && setup->filter.optimizer.type->default_step != nullptr;
  }
  /// An optimizer that takes none applies its whole update: a step of one.
  double step() const { return takes_step() ? experiment.step.value() : 1; }
  /// How long a live canceller would hold a sample back, in frames.
  Index latency() const;
  Index trials() const { return experiment.trials.value(); }
  Index threads() const;
  bool compares_engines() const {
    return experiment.engine == "both" && !setup->backend.is_eager();
  }
};

/// Opens and checks the inputs, and settles everything but the steps. Cases share what they can.
std::vector<Case> prepare(const std::vector<NamedExperiment>& experiments);

/// Gives a step to each case that has none.
void choose_steps(std::vector<Case>& cases);

}  // namespace antiphase
