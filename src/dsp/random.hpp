#pragma once

#include <cstdint>
#include <numbers>
#include <random>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// What a random stream is for. Stored experiments depend on these numbers: only add to the end.
enum class Purpose : std::uint8_t {
  kNoise,
  kPhases,
  kPrimaryPath,
  kSecondaryPath,
  kSensorNoise,
  kReferenceNoise,
  kEstimateError,
  kProbe,
  kExcitation
};

/// Random numbers that depend only on the seed, the trial and their purpose: not on threads,
/// on batching, or on how a stream is cut into chunks.
class Random {
 public:
  Random(Index seed, Index trial, Purpose purpose) : engine_(seeded(seed, trial, purpose)) {}

  double normal() { return normal_(engine_); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  double phase() { return 2 * std::numbers::pi * uniform(); }

  /// White Gaussian noise.
  Signal noise(Index frames, Index channels, double deviation = 1) {
    Signal signal(frames, channels);
    for (double& value : signal.values) value = deviation * normal();
    return signal;
  }

 private:
  static std::mt19937_64 seeded(Index seed, Index trial, Purpose purpose) {
    std::seed_seq sequence{seed, trial, static_cast<Index>(purpose)};
    return std::mt19937_64(sequence);
  }

  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

}  // namespace antiphase
