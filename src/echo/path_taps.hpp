#pragma once

#include "echo/echo_filter.hpp"

namespace antiphase::echo {

/// The time-invariant part of the whole analysis, filter and synthesis, as [mic, reference, tap].
/// The filter sees the references `alignment` samples late, which becomes leading zeros.
FirMatrix taps_of(const EchoFilter& filter, const Framing& framing, double alignment);

}  // namespace antiphase::echo
