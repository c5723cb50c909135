#pragma once

#include "antiphase/core/levels.hpp"
#include "antiphase/sim/scene.hpp"

namespace antiphase {

struct Survey {
  Levels levels;
  /// Where the reference is loudest, in frames.
  Index loudest = 0;
};

/// Listens to the whole first trial with control off. A level that is zero is reported as one.
Survey survey(const Scene& scene, const FirMatrix& estimate, Index taps);

}  // namespace antiphase
