#pragma once

#include "antiphase/experiment/experiment.hpp"
#include "processors/gpu.hpp"
#include "simulation/simulation.hpp"

namespace antiphase {

/// What a case runs beside, and on.
struct Workload {
  /// The trials of all cases that differ from it only in their step.
  Index runs = 1;
  std::optional<Gpu> gpu = {};
  /// Its own trials.
  Index trials = runs;
};

/// Whether runs with different steps can share a batch.
bool batches_steps(const FilterSpec& filter);

/// `--threads`, or the cores that this process may use.
Index threads_of(const Experiment& experiment);

/// The engine and device for a setup. Refuses a choice that cannot run, and notes why a GPU was
/// taken or left.
Backend choose_backend(const Experiment& experiment, const Setup& setup, const Workload& workload,
                       std::vector<std::string>& notes);

/// Once the signals' levels are known: compiles the step of a setup whose engine is the compiled
/// one. If that fails or does not pay, the engine becomes autograd, and a note says why. In a
/// `comparison`, `--engine both` accepts that too.
void confirm_compiling(const Experiment& experiment, Index trials, bool comparison, Setup& setup,
                       std::vector<std::string>& notes);

/// Refuses a run, or its bound, that would not fit in memory.
void require_memory(const Experiment& experiment, const Setup& setup);

}  // namespace antiphase
