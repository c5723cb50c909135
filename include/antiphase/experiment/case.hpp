#pragma once

#include <memory>

#include "antiphase/experiment/inputs.hpp"
#include "antiphase/experiment/plan.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase {

/// An experiment that is ready to run: its inputs are open and every default is filled in.
struct Case : NamedExperiment {
  std::shared_ptr<const Inputs> inputs;
  /// Shared by cases that differ only in their step, which can run in one batch.
  std::shared_ptr<const Setup> setup;
  std::vector<std::string> notes;
  /// Where the reference is loudest, in frames.
  Index loudest = 0;
  bool step_was_searched = false;
  double search_seconds = 0;

  double step() const { return experiment.step.value(); }
  Index trials() const { return experiment.trials.value(); }
  Index threads() const;
  bool compares_engines() const { return experiment.engine == "both" && setup->backend.kernel; }
};

/// Opens and checks the inputs, and settles everything but the steps. Cases share what they can.
std::vector<Case> prepare(const std::vector<NamedExperiment>& experiments);

/// Gives a step to each case that has none.
void choose_steps(std::vector<Case>& cases);

}  // namespace antiphase
