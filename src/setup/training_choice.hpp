#pragma once

#include "antiphase/experiment/experiment.hpp"
#include "simulation/simulation.hpp"

namespace antiphase {

/// How the signals were prepared for a model other than FIR. Its parameters cannot be restated for
/// the files as recorded, as taps can, so its weights.pt holds this too.
struct SavedConditions {
  Index taps = 0;
  Index reference_shift = 0;
  bool removes_offsets = false;

  NamedArrays arrays() const;
};

/// Empty unless `--weights` names such a model.
std::optional<SavedConditions> saved_conditions(const Experiment& experiment);

/// Reads `--weights` into the filter. An experiment that names no taps takes theirs.
void load_initial_weights(Experiment& experiment, FilterSpec& filter);

/// Brings the starting taps to the filter's length, once any move of the reference has moved them.
/// Refuses to lose more than a trace of `whole_energy`, the Σw² that they had as read.
void fit_initial_taps(const Experiment& experiment, double whole_energy, FilterSpec& filter);

/// Settles the epochs, the freezing, and where scoring starts.
void plan_training(const Experiment& experiment, Setup& setup);

}  // namespace antiphase
