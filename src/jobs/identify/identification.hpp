#pragma once

#include "setup/inputs.hpp"

namespace antiphase {

struct IdentifyRequest {
  /// What the loudspeakers played, and what the microphones heard meanwhile.
  std::string input, output;
  std::optional<double> rate = {};
  /// By default, as many as stand out from the noise.
  std::optional<Index> taps = {};
};

struct Identification {
  /// [mic, source, tap]
  FirMatrix paths;
  /// For each microphone: what the paths leave unexplained, over what it heard.
  std::vector<double> residual_db;
  double whole_residual_db = 0;
  /// An estimate of ‖Ŝ − S‖/‖S‖, from 0 to 1.
  double uncertainty = 1;
  /// The drift between the two clocks that was corrected, with the sign of `Alignment`. Empty if
  /// the input cannot show one.
  std::optional<double> drift = {};
};

/// Opens the two recordings as a scene's reference and disturbance. Refuses an excitation from
/// which the sources cannot be told apart, or that is too short for the taps.
Inputs load_identification(const IdentifyRequest& request);

/// Least squares over the whole recording, for all sources at once, on the player's clock.
Identification identify(const Scene& scene, std::optional<Index> taps);

}  // namespace antiphase
