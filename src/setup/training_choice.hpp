#pragma once

#include "setup/inputs.hpp"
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

/// Whether `--weights` can hold more than FIR taps.
bool names_whole_model(const Experiment& request);

/// The most taps that lining up leaves before the echo's first arrival in an FIR filter: 4 ms.
inline Index longest_lead(double rate) { return std::lround(rate / 250); }

/// Reads `--weights` into the filter. Returns the filter's length: `--taps`, or else theirs.
std::optional<Index> load_initial_weights(const Experiment& request, FilterSpec& filter);

/// Brings the starting taps to the filter's length, once any move of the reference has moved them.
/// Refuses to lose more than a trace of `whole_energy`, the Σw² that they had as read.
void fit_initial_taps(const Experiment& experiment, double whole_energy, FilterSpec& filter);

/// Settles the epochs, the freezing, and where scoring starts.
void plan_training(const Experiment& experiment, const Inputs& inputs, Setup& setup);

}  // namespace antiphase
