#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Paths like those of Luo, Shi, Ji and Gan: one band-pass (primary) or low-pass (secondary)
/// filter, perturbed a little for each pair of channels. They are the same for every seed.
FirMatrix synthetic_primary_paths(Index mics, Index references);
FirMatrix synthetic_secondary_paths(Index mics, Index sources);

}  // namespace antiphase
