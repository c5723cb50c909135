#pragma once

#include "antiphase/experiment/experiment.hpp"
#include "antiphase/sim/gpu.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase {

/// What a case runs beside, and on.
struct Workload {
  /// The trials of all cases that differ from it only in their step.
  Index runs = 1;
  /// Whether there are other cases. `--engine both` then leaves a filter that the kernel lacks to
  /// autograd alone.
  bool comparison = false;
  std::optional<Gpu> gpu = {};
};

/// Whether runs with different steps can share a batch.
bool batches_steps(const FilterSpec& filter);

/// `--threads`, or the cores that this process may use.
Index threads_of(const Experiment& experiment);

/// The engine and device for a setup. Refuses a choice that cannot run, and notes why a GPU was
/// taken or left.
Backend choose_backend(const Experiment& experiment, const Setup& setup, const Workload& workload,
                       std::vector<std::string>& notes);

/// Refuses a run, or its bound, that would not fit in memory.
void require_memory(const Experiment& experiment, const Setup& setup);

}  // namespace antiphase
