#pragma once

#include "simulation/simulation.hpp"

namespace antiphase {

/// About how many bytes a `Curvature` of this filter, with a path of `path_taps`, needs.
double curvature_bytes(const FilterSpec& filter, Index path_taps);

/// About how many bytes one run needs, worked out before any is allocated. `kernel` says whether it
/// is on a hand-written kernel; a compiled step needs about as much as autograd.
double run_bytes(const Setup& setup, bool kernel);

/// How many runs fit at once in half of the GPU's memory, with their signals in 8 GB of the host's.
Index gpu_batch_size(const Setup& setup, bool kernel);

}  // namespace antiphase
