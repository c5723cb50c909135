#pragma once

#include <vector>

namespace antiphase {

/// How loud the signals are. Defaults follow these, so that results do not depend on units.
/// On hardware they would come from a moment of listening with control off.
struct Levels {
  /// The RMS of each reference.
  std::vector<double> reference;
  /// The RMS at the microphones with control off.
  double disturbance = 1;
  /// The mean of McFxNLMS's normaliser Σⱼₖ ‖x′ⱼₖₘ‖², over time and microphones.
  double normalizer = 1;
};

}  // namespace antiphase
