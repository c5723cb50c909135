#pragma once

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Sums of squares over some samples. Where the clean signal s is unknown, it counts as zero.
struct Energies {
  double samples = 0;
  double disturbance = 0;   ///< Σd²
  double error = 0;         ///< Σe²
  double clean = 0;         ///< Σs²
  double interference = 0;  ///< Σ(d − s)²
  double residual = 0;      ///< Σ(e − s)²

  Energies& operator+=(const Energies& other);
  double reduction_db() const { return decibels(disturbance, error); }
  /// The same as the reduction where s is unknown.
  double erle_db() const { return decibels(interference, residual); }
  double snr_in_db() const { return decibels(clean, interference); }
  double snr_out_db() const { return decibels(clean, residual); }
  double mse() const { return samples > 0 ? residual / samples : 0; }
};

/// How a run's time is cut up for measuring. Sizes are in frames.
struct MeterLayout {
  Index frames = 0;
  Index mics = 0;
  /// One point of the learning curve.
  Index point = 1;
  /// One row of the table: a second, or more in runs of over an hour.
  Index segment = 1;
  /// Where scoring starts.
  Index scored_from = 0;
  /// Where the last stretch starts: the last second, or the last quarter of a run shorter than
  /// four.
  Index last_from = 0;
};

}  // namespace antiphase
