#include "echo/suppressor.hpp"

#include <random>

namespace antiphase::echo {
namespace {

// The time constant of the power in a room whose reverberation lasts 0.7 s.
constexpr double kHoldSeconds = 0.05;
// The leak is fitted in bands of this many bins, over about a sentence.
constexpr Index kBand = kernel::kMaxLanes;
constexpr double kRegressionSeconds = 1.5;
// The filter is never trusted to leave less than −20 dB. One that has lost the path can leave more
// than it estimates.
constexpr float kLeastLeak = 0.01, kMostLeak = 4;
// A distorting loudspeaker spreads this share of the residual over all frequencies.
constexpr float kDistortion = 0.003;
// The residual in a bin scatters about its mean as noise does, and passes four times it in 2% of
// frames. With no voice to spare, the gain works against four times more.
constexpr float kMargin = 4, kMarginInSilence = 4;
// The near end counts as talking through the gaps between its syllables.
constexpr double kNearEndSeconds = 0.2;
constexpr double kDecisionSeconds = 0.15;
constexpr float kLeastGain = 0.003;
// The background is measured with residual echo in it, so the noise has only this share of its
// power.
constexpr float kComfort = 0.4;
constexpr Index kNoisePlaces = 4096;

}  // namespace

Suppressor::Suppressor(const Framing& framing, double strength)
    : strength_(static_cast<float>(strength)),
      hold_memory_(framing.memory(kHoldSeconds)),
      regression_memory_(framing.memory(kRegressionSeconds)),
      near_end_memory_(framing.memory(kNearEndSeconds)),
      decision_memory_(framing.memory(kDecisionSeconds)),
      background_(framing),
      echo_(framing.bins() + 4),
      covariance_(framing.bins() / kBand),
      variance_(covariance_),
      noise_(kNoisePlaces + 2 * framing.bins()) {
  for (Floats* bins :
       {&error_, &residual_, &room_, &held_, &mean_held_, &mean_error_, &kept_, &gains_})
    bins->resize(framing.bins());
  // Independent frames add by power where a signal's frames add by amplitude. So noise needs the
  // power kOverlap in a bin to have unit power in time, and each of its two parts has half of that.
  const float bound = std::sqrt(3 * kComfort * Framing::kOverlap / 2.0F);
  std::minstd_rand random;
  for (float& value : noise_)
    value = bound * (2 * static_cast<float>(random()) / static_cast<float>(random.max()) - 1);
}

void Suppressor::track_echo(const Spectrum& echo) {
  for (Index bin = 0; bin < echo.bins(); ++bin) echo_[bin + 2] = echo.power(bin);
  const float hold = hold_memory_;
  for (Index bin = 0; bin < echo.bins(); ++bin) {
    const float* near = &echo_[bin + 2];
    const float spread = (6 * near[0] + 4 * (near[-1] + near[1]) + near[-2] + near[2]) / 16;
    held_[bin] = std::max(hold * held_[bin], spread);
  }
}

void Suppressor::estimate_residual() {
  for (Index band = 0; band < std::ssize(variance_); ++band) {
    const Index first = band * kBand;
    const float *held = &held_[first], *error = &error_[first];
    float *mean_held = &mean_held_[first], *mean_error = &mean_error_[first];
    // An error that is louder than the echo is mostly the near end's, and teaches less.
    const float echo_share = sum_over(kBand, [&](Index i) { return held[i]; }) /
                             (sum_over(kBand, [&](Index i) { return error[i]; }) + kTinyPower);
    const float rate = (1 - regression_memory_) * std::min(echo_share, 1.0F);
    std::array<float, kBand> x, y;
    for (Index i = 0; i < kBand; ++i) {
      x[i] = held[i] - mean_held[i];
      y[i] = error[i] - mean_error[i];
    }
    for (Index i = 0; i < kBand; ++i) mean_held[i] += rate * x[i];
    for (Index i = 0; i < kBand; ++i) mean_error[i] += rate * y[i];
    covariance_[band] +=
        rate * (sum_over(kBand, [&](Index i) { return x[i] * y[i]; }) - covariance_[band]);
    variance_[band] +=
        rate * (sum_over(kBand, [&](Index i) { return x[i] * x[i]; }) - variance_[band]);
    const float leak =
        std::clamp(covariance_[band] / (variance_[band] + kTinyPower), kLeastLeak, kMostLeak);
    for (Index i = 0; i < kBand; ++i) residual_[first + i] = leak * held[i];
  }
  const Index bins = std::ssize(residual_);
  const float distortion = kDistortion / static_cast<float>(bins) *
                           sum_over(bins, [&](Index bin) { return residual_[bin]; });
  for (float& residual : residual_) residual += distortion;
}

// The near end talks if the error holds power that neither the echo nor the room explains.
void Suppressor::track_near_end() {
  const Index bins = std::ssize(error_);
  const float unexplained = sum_over(bins, [&](Index bin) {
    return std::max(error_[bin] - kMargin * (residual_[bin] + room_[bin]), 0.0F);
  });
  const float explained = sum_over(bins, [&](Index bin) { return residual_[bin] + room_[bin]; });
  const double ratio = unexplained / (static_cast<double>(explained) + kTinyPower);
  near_end_ = std::max(near_end_memory_ * near_end_,
                       static_cast<float>(ratio * ratio / (1 + ratio * ratio)));
}

void Suppressor::process(const Spectrum& echo, const Spectrum& error, Spectrum& removed) {
  const Index bins = echo.bins();
  for (Index bin = 0; bin < bins; ++bin) error_[bin] = error.power(bin);
  background_.push(error_);
  for (Index bin = 0; bin < bins; ++bin) room_[bin] = background_.power(bin);
  track_echo(echo);
  estimate_residual();
  track_near_end();

  const float margin = strength_ * kMargin * std::pow(kMarginInSilence, 1 - near_end_);
  const float memory = decision_memory_;
  for (Index bin = 0; bin < bins; ++bin) {
    const float residual = margin * residual_[bin];
    const float wanted =
        memory * kept_[bin] + (1 - memory) * std::max(error_[bin] - residual, 0.0F);
    gains_[bin] = std::max(1 - residual / (wanted + residual + kTinyPower), +kLeastGain);
    kept_[bin] = gains_[bin] * gains_[bin] * error_[bin];
  }
  // The noise makes up for what the gain takes from the room's own.
  for (Index bin = 0; bin < bins; ++bin)
    room_[bin] = std::sqrt(room_[bin] * (1 - gains_[bin] * gains_[bin]));
  seed_ = seed_ * 1664525 + 1013904223;
  const float* noise = &noise_[(seed_ >> 16) % kNoisePlaces];
  for (Index bin = 0; bin < bins; ++bin)
    removed.re[bin] = (1 - gains_[bin]) * error.re[bin] - room_[bin] * noise[bin];
  for (Index bin = 0; bin < bins; ++bin)
    removed.im[bin] = (1 - gains_[bin]) * error.im[bin] - room_[bin] * noise[bins + bin];
}

}  // namespace antiphase::echo
