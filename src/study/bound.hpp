#pragma once

#include "study/batches.hpp"

namespace antiphase {

/// For each case that asks for it: how the Wiener filter of its length does on its first trial,
/// with linear loudspeakers, no feedback, and the first secondary path. Cases with the same inputs
/// and taps share one.
std::vector<std::shared_ptr<const Outcome>> wiener_bounds(const std::vector<Case>& cases);

}  // namespace antiphase
