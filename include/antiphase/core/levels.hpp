#pragma once

#include <cmath>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// How loud the signals are. Defaults follow these, so that results do not depend on units.
/// On hardware they would come from a moment of listening with control off.
struct Levels {
  /// The RMS of each reference.
  std::vector<double> reference;
  /// The RMS at the microphones with control off.
  double disturbance = 1;
  /// The same as it would be for Gaussian noise of its usual size: bangs barely raise it.
  double typical = 1;
  /// The mean of McFxNLMS's normaliser Σⱼₖ ‖x′ⱼₖₘ‖², over time and microphones.
  double normalizer = 1;
  /// The RMS that the control outputs are expected to need.
  double output = 1;

  /// `disturbance` for each microphone.
  std::vector<double> mics = {};

  double mean_reference() const {
    return std::sqrt(energy(reference) / static_cast<double>(reference.size()));
  }
  /// The expected size of the controller's gain from reference to output.
  double gain() const { return output / mean_reference(); }
};

}  // namespace antiphase
