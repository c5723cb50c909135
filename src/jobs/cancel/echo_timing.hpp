#pragma once

#include "setup/case.hpp"

namespace antiphase {

/// The most taps that lining up leaves before the echo's first arrival in an FIR filter: 4 ms.
Index longest_lead(double rate);

/// Acts on what was found of a recorded echo's timing: lines the reference up if the case asks for
/// that, and fills in the case's notes and latency. `alignment` is empty if no echo was found.
void use_alignment(const std::optional<Alignment>& alignment, Case& prepared, Setup& setup);

/// Gives the filter of a recorded echo its reference `shift` frames later, or earlier if that is
/// negative, after stretching the reference to make up for `drift`.
void move_reference(Index shift, double drift, Case& prepared, Setup& setup);

}  // namespace antiphase
