#pragma once

#include "setup/inputs.hpp"

namespace antiphase {

/// Opens the recordings of a request, or makes a synthetic echo if it names none.
Inputs load_cancel(const Experiment& experiment);

}  // namespace antiphase
