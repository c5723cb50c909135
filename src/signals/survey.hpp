#pragma once

#include <array>

#include "antiphase/core/levels.hpp"
#include "plant/scene.hpp"

namespace antiphase {

struct Survey {
  Levels levels;
  /// Where the reference is loudest, in frames.
  Index loudest = 0;
  /// Of the reference, the disturbance and the clean signal.
  std::array<double, 3> signatures{};
};

/// Listens to the whole first trial with control off. A silent channel gets the
/// level of the others, and any other level that is zero is reported as one.
Survey survey(const Scene& scene, const FirMatrix& estimate, Index taps);

}  // namespace antiphase
