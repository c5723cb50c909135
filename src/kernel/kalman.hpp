#pragma once

#include <algorithm>
#include <cmath>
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
  /// The covariance is kept only within blocks of this many unknowns along its diagonal, counted
  /// from the newest. Unlike a band, blocks leave it positive definite. 1 is the diagonal alone.
  Index block;
  /// The first variances, as [mic][frame, oldest first][reference].
  std::vector<double> prior;

  /// The prior follows the echo's energy, which rises to its first arrival at age 0, and then falls
  /// by `decay` a frame. The floor keeps late reflections within reach.
  static double prior_share(Index age, double decay) {
    return age < 0 ? std::pow(0.3, -age) : std::max(std::pow(decay, age), 1e-3);
  }

  /// The share a of the path that is kept. When the path changes, the error holds minus the echo
  /// estimate, in all bins at once; a near-end voice has no such likeness. Past a threshold, the
  /// path is let go. `Value` is a number in the kernel, and a tensor in the optimizer.
  template <class Value>
  static Value persistence(const Value& likeness, const Value& weight) {
    using std::clamp;
    return 1 - 0.25 * clamp(likeness / (weight + 10) - 0.2, 0.0, 1.0);
  }
};

/// Where one frame's operands lie. An entry is the real and then the imaginary parts of a group of
/// `kMaxLanes` bins.
template <class T>
struct KalmanFrame {
  /// The first group's entries as [frame, oldest first][reference], and the distance to the next's.
  const T* regressors;
  Index regressor_stride;
  /// Entries as [group][mic][frame, oldest first][reference].
  T* weights;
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

  /// The two halves of a frame for one microphone; neither allocates. `predict` replaces the
  /// mixture in `signal`, whose groups lie `stride` apart, by the echo estimate. `learn` then takes
  /// the step, with `floor` added to the observation noise.
  void predict(Index mic, const KalmanFrame<T>& frame, T* signal, Index stride);
  void learn(Index mic, const KalmanFrame<T>& frame, T floor);
  /// Gives one microphone a new prior, as [frame, oldest first][reference]. Variances below it rise
  /// to it, and the rest of the covariance is dropped.
  void reopen(Index mic, std::span<const double> prior);
  /// Returns one microphone to the start, with no variance until `reopen` gives it some.
  void clear(Index mic);

  Buffer<T>& state() { return state_; }
  Buffer<T>& prior_drift() { return prior_drift_; }
  std::vector<double> memory() const { return {state_.begin(), state_.end()}; }
  void set_memory(std::span<const double> memory) { std::ranges::copy(memory, state_.begin()); }

 private:
  void to_lanes(const T* from, Index width, Buffer<T>& to) const;
  void from_lanes(const Buffer<T>& from, Index width, T* to) const;
  KalmanBins<T> bins_of(Index group, Index mic, const KalmanFrame<T>& frame);

  Simd<T> ops_ = simd<T>();
  KalmanOptions options_;
  Index groups_, unknowns_, filter_size_;
  Buffer<T> state_;  // [mic][group][variances, gain, noise, lower], and each microphone's two sums
                     // of evidence
  Buffer<T> prior_drift_, scratch_, errors_, echoes_;
  Buffer<T> window_, signal_,
      weights_;  // [group][value][lane]; `signal_` is d, until the echo replaces it
};

}  // namespace antiphase::kernel
