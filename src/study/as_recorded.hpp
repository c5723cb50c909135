#pragma once

#include "study/batches.hpp"

namespace antiphase {

/// The filter of a case may see its references moved, scaled, or without their offsets. This
/// restates its taps, and a fuzzy system that stands alone, for the files as they were recorded.
void restate_as_recorded(const Case& one, Detail& detail);

}  // namespace antiphase
