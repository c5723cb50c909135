#pragma once

#include "antiphase/experiment/experiment.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase {

/// Reads `--weights` into the filter. An experiment that names no taps takes theirs.
void load_initial_weights(Experiment& experiment, FilterSpec& filter);

/// Settles the epochs, the freezing, and where scoring starts.
void plan_training(const Experiment& experiment, Setup& setup);

}  // namespace antiphase
