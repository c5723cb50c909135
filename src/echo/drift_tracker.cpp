#include "echo/drift_tracker.hpp"

namespace antiphase::echo {
namespace {

// Sound cards differ by up to a few hundred ppm.
constexpr double kUsualDrift = 300e-6;
// How far the drift, and the delay in seconds, wander by themselves in one second.
constexpr double kDriftWander = 3e-6, kDelayWander = 1e-6;
// Neighbouring bins and frames overlap, so only this share of them is independent.
constexpr double kIndependentShare = 0.1;
// A correction reaches the filter's main taps some frames later, so a larger gain would ring.
constexpr double kMostGain = 0.1;
constexpr double kNoiseSeconds = 0.036;

}  // namespace

DriftTracker::DriftTracker(const Framing& framing, Index mics)
    : framing_(framing),
      noise_memory_(framing.memory(kNoiseSeconds)),
      noise_(mics * framing.bins()),
      weights_(framing.bins()),
      drift_variance_(kUsualDrift * kUsualDrift) {}

void DriftTracker::observe(Index mic, const Spectrum& echo, const Spectrum& error,
                           std::span<const float> frequencies) {
  const Index bins = echo.bins();
  float* noise = &noise_[mic * bins];
  const float fresh = 1 - noise_memory_;
  for (Index bin = 0; bin < bins; ++bin) {
    noise[bin] += fresh * (error.power(bin) - noise[bin]);
    // No bin is trusted to be more than 40 dB clean.
    weights_[bin] = frequencies[bin] / (noise[bin] + 1e-4F * echo.power(bin) + kTinyPower);
  }
  evidence_ += sum_over(bins, [&](Index bin) {
    return weights_[bin] * (error.re[bin] * echo.im[bin] - error.im[bin] * echo.re[bin]);
  });
  information_ +=
      sum_over(bins, [&](Index bin) { return weights_[bin] * frequencies[bin] * echo.power(bin); });
}

double DriftTracker::advance(double least) {
  const auto hop = static_cast<double>(framing_.hop);
  double correction = 0;
  if (information_ > 0) {
    const double seconds = framing_.hop_seconds(), wander = kDelayWander * framing_.rate;
    lag_variance_ += hop * (2 * covariance_ + hop * drift_variance_) + wander * wander * seconds;
    covariance_ += hop * drift_variance_;
    drift_variance_ += kDriftWander * kDriftWander * seconds;

    const double lag = evidence_ / information_;
    const double spread = std::max(lag_variance_ + 1 / (2 * kIndependentShare * information_),
                                   lag_variance_ / kMostGain);
    const double lag_gain = lag_variance_ / spread, drift_gain = covariance_ / spread;
    correction = std::clamp(lag_gain * lag, -0.5, 0.5);
    drift_ = std::clamp(drift_ + drift_gain * lag, -kMostDrift, kMostDrift);
    drift_variance_ -= drift_gain * covariance_;
    covariance_ *= 1 - lag_gain;
    lag_variance_ *= 1 - lag_gain;
  }
  evidence_ = information_ = 0;
  const double slide = correction + hop * drift_;
  // A delay cannot fall below zero. The error that then remains must not wind the drift up.
  if (slide < least) drift_ = std::max(drift_, 0.0);
  return std::max(slide, least);
}

void DriftTracker::reopen() {
  lag_variance_ = covariance_ = 0;
  drift_variance_ = kUsualDrift * kUsualDrift;
}

}  // namespace antiphase::echo
