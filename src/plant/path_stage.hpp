#pragma once

#include "plant/route.hpp"

namespace antiphase {

/// The stage for a route's acoustic paths, without its effects. It computes in float32 or float64,
/// and is fastest when it is given `stride` frames at a time.
std::unique_ptr<Stage> make_path_stage(const Route& route, Index stride, bool float64);

}  // namespace antiphase
