#pragma once

#include <optional>

#include "study/study.hpp"

namespace antiphase::report {

/// How long a learning curve takes to come within 3 dB of the level at which it settles.
struct Settling {
  struct Change {
    double at_seconds = 0;
    /// Whether the experiment made the change. If not, the curve was seen to fall sharply there.
    bool planned = false;
    /// The level at which the curve settles after the change.
    double level_db = 0;
    /// Counted from the change. Empty if the curve does not get back above 1 dB.
    std::optional<double> recovery_seconds = {};
  };

  /// Counted from the start, and from the curve before any change.
  double seconds = 0;
  /// Whether that level is over 1 dB, so that the time means something.
  bool learnt = false;
  std::optional<Change> change = {};

  static Settling of(const Case& one, const Outcome& outcome);
};

}  // namespace antiphase::report
