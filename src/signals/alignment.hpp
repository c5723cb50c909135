#pragma once

#include <optional>

#include "plant/scene.hpp"

namespace antiphase {

/// Where an echo stands to its reference: it comes `delay + drift·n` samples later at sample n.
struct Alignment {
  /// Negative if the reference was recorded after its own echo.
  double delay = 0;
  /// Zero unless it clearly explains the echo better than none does.
  double drift = 0;
  /// Whether the early and the late echo line up under that drift. If not, the drift is only a best
  /// guess, and must not be reported.
  bool drift_is_confirmed = false;
  /// Whether no quite different delay fits as well, as one does for every period of a tone.
  bool delay_is_unique = false;
};

/// Clock drift is measured up to this size.
inline constexpr double kMostDrift = 2000e-6;

/// Of more references or microphones than this, only the loudest are looked at.
inline constexpr Index kMostAlignedChannels = 4;

/// Looks for the first strong arrival of any reference at any microphone, within a second either
/// way, and for clock drift up to `kMostDrift`, in up to 30 s around the frame `loudest`. Empty if
/// no echo of the reference stands out.
std::optional<Alignment> find_alignment(const Scene& scene, Index loudest);

/// Whether the scene is long enough, and its rate high enough, for a miss to mean that there is no
/// echo.
bool can_align(const Scene& scene);

/// `source` later by `frames`, or earlier if they are negative.
Source delayed(Source source, Index frames);

}  // namespace antiphase
