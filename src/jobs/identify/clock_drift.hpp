#pragma once

#include <optional>

#include "jobs/identify/recording.hpp"

/// Measures and undoes the drift between a player's clock and a recorder's. As in `Alignment`, a
/// drift δ makes the sound come δ·n samples later at the recorder's sample n.
namespace antiphase {

/// The recording as the player's clock would have made it. Both clocks start together.
Recording on_one_clock(const Recording& recording, double drift);

/// The drift, to within a sample over the whole recording, for paths of up to `reach` taps. Empty
/// if the two halves of the input share no frequencies, as in a single sweep: a drift then looks
/// exactly like another path.
std::optional<double> rough_drift(const Recording& recording, Index reach);

struct DriftEstimate {
  double drift = 0, standard_error = 0;
};

/// The drift that the residual of fitted `paths` still shows, if it is a fraction of a sample.
DriftEstimate remaining_drift(const Recording& recording, const FirMatrix& paths);

}  // namespace antiphase
