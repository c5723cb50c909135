#pragma once

#include "antiphase/experiment/experiment.hpp"

namespace antiphase {

struct Identification {
  /// [mic, source, tap]
  FirMatrix paths;
  /// For each microphone: what the paths leave unexplained, over what it heard.
  std::vector<double> residual_db;
  double whole_residual_db = 0;
  /// An estimate of ‖Ŝ − S‖/‖S‖, from 0 to 1.
  double uncertainty = 1;
  /// The drift between the two clocks that was corrected, which is positive if the recorder is the
  /// faster. Empty if the input cannot show one.
  std::optional<double> drift = {};
  /// The rate of the paths, in hertz.
  double rate = 0;
};

/// Measures the paths from `input` to `output`. It also takes `taps` and `rate`, and writes no
/// files.
Identification identify(const Experiment& experiment);

}  // namespace antiphase
