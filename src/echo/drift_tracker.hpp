#pragma once

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// Follows an echo that slides because the loudspeaker and the microphone have different clocks.
///
/// An echo that comes τ samples later than its estimate Ŷ leaves the error E = −iωτŶ. Each frame
/// measures τ by least squares, with every bin weighted by the inverse of its error's power. A
/// Kalman filter whose state is τ and its slope turns these measurements into the drift.
class DriftTracker {
 public:
  /// The worst sound cards differ by 2,000 ppm.
  static constexpr double kMostDrift = 2500e-6;

  DriftTracker(const Framing& framing, Index mics);

  void expect(double drift) { drift_ = drift; }

  /// Adds one microphone's frame to the measurement.
  void observe(Index mic, const Spectrum& echo, const Spectrum& error,
               std::span<const float> frequencies);
  /// Ends the frame. Returns the samples by which the reference's delay should grow, which is at
  /// least `least`.
  double advance(double least);
  /// Forgets how sure it is of the drift.
  void reopen();

  /// The growth of the delay, in samples for each sample.
  double drift() const { return drift_; }

  void visit(State& state) { state(noise_, drift_, lag_variance_, covariance_, drift_variance_); }

 private:
  Framing framing_;
  float noise_memory_;
  Floats noise_, weights_;  // [mic][bin], and [bin]
  double evidence_ = 0, information_ = 0;
  double drift_ = 0, lag_variance_ = 0, covariance_ = 0, drift_variance_;
};

}  // namespace antiphase::echo
