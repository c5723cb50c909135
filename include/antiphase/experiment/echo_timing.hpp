#pragma once

#include "antiphase/experiment/case.hpp"

namespace antiphase {

/// Acts on what was found of a recorded echo's timing: lines the reference up if the case asks for
/// that, and fills in the case's notes and latency. `alignment` is empty if no echo was found.
void use_alignment(const std::optional<Alignment>& alignment, Case& prepared, Setup& setup);

}  // namespace antiphase
