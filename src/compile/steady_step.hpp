#pragma once

#include "compile/recording.hpp"

namespace antiphase::compile {

/// Compares the steps on a tape, and gives the graph of the one that repeats, with each buffer's
/// role and first contents. Throws `Unsupported` if they do not repeat.
///
/// The first step may differ, since state is often made there. The last one must have had another
/// learning rate. A number that changes from step to step must equal one of the mirrors, or its
/// negative, which then replaces it. If `rate_is_fixed`, other numbers may follow the rate.
Graph steady_step(const Tape& tape, bool rate_is_fixed);

}  // namespace antiphase::compile
