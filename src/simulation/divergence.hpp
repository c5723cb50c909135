#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Decides when a run has diverged. Both limits are relative to the loudest disturbance so far, so
/// they hold at any level: a single frame 30 dB above it, or 20 dB above it for thousands of
/// frames.
struct DivergenceWatch {
  /// The loudest Σₘ d² of one frame, and of its running mean. Both start at the typical one.
  double loudest_frame = 0;
  double loudest_mean = 0;
  /// Running means of Σₘ d² and Σₘ e².
  double disturbance = 0;
  double error = 0;

  /// How many frames pass before the run diverges: all of them, if it does not.
  Index sound_frames(const Signal& disturbances, const Signal& errors);
};

}  // namespace antiphase
