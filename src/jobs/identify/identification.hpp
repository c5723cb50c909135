#pragma once

#include "antiphase/experiment/identify.hpp"
#include "setup/inputs.hpp"

namespace antiphase {

/// Opens the two recordings as a scene's reference and disturbance. Refuses an excitation from
/// which the sources cannot be told apart, or that is too short for the taps.
Inputs load_identification(const Experiment& request);

/// Least squares over the whole recording, for all sources at once, on the player's clock.
Identification identify(const Scene& scene, std::optional<Index> taps);

}  // namespace antiphase
