#pragma once

#include "antiphase/experiment/inputs.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase {

/// The filter that an experiment asks for, but for its levels and a default ε. Fills in the
/// defaults it took.
FilterSpec choose_filter(Experiment& experiment, const Inputs& inputs,
                         std::vector<std::string>& notes);

/// Makes a filter whose levels are known learn its Ŝ, with a probe of this level in dB.
void choose_modelling(double probe_db, Index seed, Setup& setup);

}  // namespace antiphase
