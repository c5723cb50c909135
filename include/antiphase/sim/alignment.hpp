#pragma once

#include <optional>

#include "antiphase/sim/scene.hpp"

namespace antiphase {

/// Where an echo stands to its reference: it comes `delay + drift·n` samples later at sample n.
struct Alignment {
  /// Negative if the reference was recorded after its own echo.
  double delay = 0;
  /// Zero unless it clearly explains the echo better than none does.
  double drift = 0;
};

/// Of more references or microphones than this, only the loudest are looked at.
inline constexpr Index kMostAlignedChannels = 4;

/// Looks for the first strong arrival of any reference at any microphone, within a second either
/// way, and for clock drift up to 500 ppm, in up to 30 s around the frame `loudest`. Empty if no
/// echo of the reference stands out.
std::optional<Alignment> find_alignment(const Scene& scene, Index loudest);

/// Whether the scene is long enough, and its rate high enough, for a miss to mean that there is no
/// echo.
bool can_align(const Scene& scene);

/// `source` later by `frames`, or earlier if they are negative.
Source delayed(Source source, Index frames);

}  // namespace antiphase
