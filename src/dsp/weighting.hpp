#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase {

/// The A-weighting of IEC 61672 as one minimum-phase filter of 32 ms, with unit gain at 1 kHz.
/// The least delay matters, since the filter sits in the loop of adaptation.
FirMatrix a_weighting(double rate);

/// Each of `paths` followed by the one filter `after`.
FirMatrix in_series(const FirMatrix& paths, const FirMatrix& after);

}  // namespace antiphase
