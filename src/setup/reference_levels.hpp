#pragma once

#include "setup/case.hpp"

namespace antiphase {

/// With `--normalize-references`, brings the references of a setup to one level, and its levels and
/// starting taps with them. Without it, notes what references of very different levels cost.
void settle_reference_levels(Case& prepared, Setup& setup);

}  // namespace antiphase
