#pragma once

#include <algorithm>
#include <span>
#include <vector>
#include "simd/simd.hpp"

namespace antiphase::kernel {

struct KalmanOptions {
  /// How long the evidence of a changed path lasts, and what share of the prior drifts in.
  static constexpr double kEvidenceMemory = 0.9, kPriorDrift = 0.01;

  Index bins, references, mics, frames;
  double drift, smoothing;
  /// Added to the observation noise.
  double floor;
  /// Whether the covariance is full, or only its diagonal.
  bool full;
  /// The first variances, as [mic][frame, oldest first][reference].
  std::vector<double> prior;

  /// The share a of the path that is kept. When the path changes, the error holds minus the echo
  /// estimate, in all bins at once; a near-end voice has no such likeness. Past a threshold, the
  /// path is let go. `Value` is a number in the kernel, and a tensor in the optimizer.
  template <class Value>
  static Value persistence(const Value& likeness, const Value& weight) {
    using std::clamp;
    return 1 - 0.25 * clamp(likeness / (weight + 10) - 0.2, 0.0, 1.0);
  }
};

/// The `kalman` optimizer on a subband model, with the bins along the lanes. Complex numbers are
/// pairs of real and imaginary parts.
template <class T>
class Kalman {
 public:
  explicit Kalman(const KalmanOptions& options);

  /// Runs `count` frames. `window` is [bin][frames − 1 + count][reference], `mixture` and `echo`
  /// are [bin][count][mic], and `weights` are [bin][mic][frame, oldest first][reference].
  void run(const T* window, const T* mixture, Index count, T* weights, T* echo);

  std::vector<double> memory() const { return {state_.begin(), state_.end()}; }
  void set_memory(std::span<const double> memory) { std::ranges::copy(memory, state_.begin()); }

 private:
  void to_lanes(const T* from, Index width, Buffer<T>& to) const;
  void from_lanes(const Buffer<T>& from, Index width, T* to) const;
  KalmanBins<T> bins_of(Index group, Index mic, Index time);
  void advance(Index mic, Index time, Index count);

  Simd<T> ops_ = simd<T>();
  KalmanOptions options_;
  Index groups_, unknowns_, filter_size_;
  Buffer<T> state_;  // [mic][group][variances, gain, noise, lower], and each microphone's two sums
                     // of evidence
  Buffer<T> prior_drift_, scratch_, errors_;
  Buffer<T> window_, signal_,
      weights_;  // [group][value][lane]; `signal_` is d, until the echo replaces it
};

}  // namespace antiphase::kernel
