#pragma once

#include <optional>
#include <vector>

#include "antiphase/core/energies.hpp"

namespace antiphase {

/// The totals of one trial.
struct Score {
  Index trial = 0;
  /// Frames that ran: fewer than the scene has, if it diverged.
  Index frames = 0;
  bool diverged = false;
  Energies whole, scored, last;
  /// The mean of Σₖ y².
  double effort = 0;
};

/// What `--engine both` found.
struct EngineComparison {
  /// The largest difference between the two errors, over the largest error.
  double difference = 0;
  double kernel_seconds = 0, autograd_seconds = 0;
};

/// What a case's trials came to. Curves pool the trials that did not diverge; if all did, they are
/// the first trial's, as far as it went.
struct Outcome {
  MeterLayout layout;
  std::vector<Score> scores;
  std::vector<Energies> curve, segments;
  /// Over the pooled trials, at each point of the curve: the sums of ERLE in dB and of its square.
  std::vector<double> db_sums, db_squares;
  double seconds = 0;
  std::optional<EngineComparison> engines;

  /// Ends the scored stretch of its one trial at the last point of the curve before `frames`.
  void score_until(Index frames);
  /// Adds later trials.
  void add(const Outcome& more);

  Index stable_trials() const;
  /// The first trial that diverged, or null.
  const Score* first_diverged() const;
  /// The standard deviation between trials at a point of the curve, in dB.
  double spread_db(Index point) const;

  /// The ensemble average: the pooled trials' energies are added before any ratio is taken.
  Score pooled() const;
};

}  // namespace antiphase
