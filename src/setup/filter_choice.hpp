#pragma once

#include "setup/inputs.hpp"
#include "simulation/simulation.hpp"

namespace antiphase {

/// The filter that an experiment asks for, but for its levels and a default ε. Fills in the
/// defaults it took.
FilterSpec choose_filter(Experiment& experiment, const Inputs& inputs,
                         std::vector<std::string>& notes);

}  // namespace antiphase
