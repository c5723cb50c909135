#include "echo/coherence.hpp"

namespace antiphase::echo {
namespace {

// Bins this far apart are nearly independent, and 64 of them span the loud part of speech.
constexpr double kSpacingHertz = 62.5;
// The upper bins matter only to a signal that has nothing lower, so they must not blur the rest.
constexpr float kFoldedGain = 0.1;
// Short, so that the frames of a syllable count nearly alike and a few of them are evidence.
constexpr double kLevelSeconds = 0.02;

}  // namespace

Coherence::Coherence(const Framing& framing, Index references, Index signals, Index lags,
                     double seconds)
    : references_(references),
      signals_(signals),
      lags_(lags),
      period_(framing.frames_in(kRenewalSeconds)),
      stride_(std::clamp<Index>(std::lround(kSpacingHertz * framing.bins_per_hertz()), 1,
                                framing.bins() / kBins)),
      first_bin_(stride_ / 2),
      memory_(framing.memory(seconds / static_cast<double>(period_))),
      level_memory_(framing.memory(kLevelSeconds)),
      levels_((references + signals) * kBins),
      history_(references * lags * 2 * kBins),
      history_powers_(references * lags * kBins),
      cross_(signals * references * lags * 2 * kBins),
      chance_(lags),
      scores_(lags),
      values_(2 * kBins),
      powers_(kBins),
      products_(lags) {}

void Coherence::normalize(const Spectrum& spectrum, Index channel, float* values, float* powers) {
  std::array<float, kBins> re, im;
  for (Index i = 0; i < kBins; ++i) {
    re[i] = spectrum.re[first_bin_ + i * stride_];
    im[i] = spectrum.im[first_bin_ + i * stride_];
  }
  const Index folded = std::min(kBins, (spectrum.bins() - first_bin_) / stride_ - kBins);
  for (Index i = 0; i < folded; ++i) {
    re[i] += kFoldedGain * spectrum.re[first_bin_ + (kBins + i) * stride_];
    im[i] += kFoldedGain * spectrum.im[first_bin_ + (kBins + i) * stride_];
  }
  float* levels = &levels_[channel * kBins];
  const float fresh = 1 - level_memory_;
  for (Index i = 0; i < kBins; ++i) {
    const float power = re[i] * re[i] + im[i] * im[i];
    levels[i] += fresh * (power - levels[i]);
    const float scale = 1 / std::sqrt(levels[i] + kTinyPower);
    values[i] = re[i] * scale;
    values[kBins + i] = im[i] * scale;
    powers[i] = power * scale * scale;
  }
}

void Coherence::correlate(Index reference, Index signal) {
  ops_.dots(products_.data(), &history_powers_[reference * lags_ * kBins], kBins, lags_,
            powers_.data(), kBins);
  for (Index lag = 0, slot = newest_; lag < lags_; ++lag, slot = slot + 1 < lags_ ? slot + 1 : 0) {
    chance_[lag] += products_[slot];
    scores_[lag] += ops_.spectral_average(
        &cross_[((signal * references_ + reference) * lags_ + lag) * 2 * kBins], memory_,
        values_.data(), &history_[(reference * lags_ + slot) * 2 * kBins], kBins);
  }
}

bool Coherence::push(std::span<const Spectrum> references, std::span<const Spectrum> signals) {
  newest_ = (newest_ + lags_ - 1) % lags_;
  for (Index reference = 0; reference < references_; ++reference) {
    const Index slot = reference * lags_ + newest_;
    normalize(references[reference], reference, &history_[slot * 2 * kBins],
              &history_powers_[slot * kBins]);
  }
  phase_ = (phase_ + 1) % period_;
  const bool renews = phase_ == 0;
  if (renews) {
    for (float& chance : chance_) chance *= memory_ * memory_;
    std::ranges::fill(scores_, 0.0F);
  }
  for (Index signal = 0; signal < signals_; ++signal) {
    normalize(signals[signal], references_ + signal, values_.data(), powers_.data());
    for (Index reference = 0; reference < references_ && renews; ++reference)
      correlate(reference, signal);
  }
  if (!renews) return false;
  // One frame's worth is added to the chance, so that old evidence fades in silence too.
  for (Index lag = 0; lag < lags_; ++lag) scores_[lag] /= chance_[lag] + kBins;
  return true;
}

void Coherence::clear() {
  for (Floats* values : {&cross_, &chance_, &scores_}) std::ranges::fill(*values, 0.0F);
}

void Coherence::strongest_cross_spectrum(Index lag, Spectrum& spectrum) const {
  spectrum.clear();
  float largest = 0;
  for (Index pair = 0; pair < signals_ * references_; ++pair) {
    const float* cross = &cross_[(pair * lags_ + lag) * 2 * kBins];
    const float energy = sum_over(2 * kBins, [&](Index i) { return cross[i] * cross[i]; });
    if (energy <= largest) continue;
    largest = energy;
    for (Index i = 0; i < kBins; ++i) {
      spectrum.re[first_bin_ + i * stride_] = cross[i];
      spectrum.im[first_bin_ + i * stride_] = cross[kBins + i];
    }
  }
}

}  // namespace antiphase::echo
