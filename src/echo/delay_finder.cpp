#include "echo/delay_finder.hpp"

namespace antiphase::echo {
namespace {

constexpr double kMemorySeconds = 0.5;
// Unrelated voices score up to about 0.6 above chance at their best lag, because their harmonics
// cross. Shorter frames have fewer independent bins, and scatter more.
constexpr double kLeastExcess = 0.8, kAtHopSeconds = 0.008;
// An echo that has never scored half as much again above chance is put on hold when it fades.
constexpr float kSure = 1.5, kFaded = 0.25;
// Only an echo this many times as far above chance is placed to a sample.
constexpr float kClear = 4;
// A new lag must win for this many renewals of the scores, about a tenth of a second.
constexpr Index kProofRenewals = 6;
// A reflection can be stronger than the direct sound, and comes at most this much later.
constexpr double kReflectionSeconds = 0.05;

}  // namespace

DelayFinder::DelayFinder(const Framing& framing, Index references, Index mics, Index longest)
    : framing_(framing),
      least_excess_(
          static_cast<float>(kLeastExcess * std::sqrt(kAtHopSeconds / framing.hop_seconds()))),
      coherence_(framing, references, mics, ceil_div(longest, framing.hop) + 1, kMemorySeconds),
      estimates_(mics, Coherence(framing, 1, 1, 1, kMemorySeconds)),
      cross_(framing.bins()) {}

float DelayFinder::strength(Index lag) const {
  return coherence_.strength(std::clamp<Index>(lag, 0, std::ssize(coherence_.scores()) - 1));
}

bool DelayFinder::is_arrival(Index lag, float least) const {
  return strength(lag) >= std::max({least, strength(lag - 1), strength(lag + 1)});
}

Index DelayFinder::first_arrival(Index peak) const {
  Index lag = std::max<Index>(peak - framing_.frames_in(kReflectionSeconds), 0);
  while (lag < peak && !is_arrival(lag, strength(peak) / 2)) ++lag;
  return lag;
}

// A direct sound holds with half of what it took to be chosen, so that the choice does not waver.
bool DelayFinder::still_holds(double delay, Index peak) const {
  const double frames = delay / static_cast<double>(framing_.hop);
  const double before = (static_cast<double>(peak) - frames) * framing_.hop_seconds();
  const float least = strength(peak) / (before > 0 && before <= kReflectionSeconds ? 4.0F : 2.0F);
  return is_arrival(std::lround(frames - 0.25), least) ||
         is_arrival(std::lround(frames + 0.25), least);
}

// The phases of the cross-spectrum place the echo within its frame.
double DelayFinder::delay_of(Index lag, Transform& transform) {
  lag = first_arrival(lag);
  coherence_.strongest_cross_spectrum(lag, cross_);
  const std::span<const float> correlation = transform.invert(cross_);
  const Index reach = 3 * framing_.hop / 4;
  const Index offset =
      std::ranges::max(std::views::iota(lag == 0 ? 0 : -reach, reach), {},
                       [&](Index at) { return std::abs(Transform::at_lag(correlation, at)); });
  return static_cast<double>(lag * framing_.hop + offset);
}

std::optional<Index> DelayFinder::push(const Spectra& references, const Spectra& mics,
                                       std::optional<double> present) {
  if (!coherence_.push(references, mics)) return std::nullopt;
  const Index lags = std::ssize(coherence_.scores());
  const Index peak = std::ranges::max(std::views::iota(Index{0}, lags), {},
                                      [&](Index lag) { return strength(lag); });
  if (present) {
    const Index lag = std::lround(*present / static_cast<double>(framing_.hop));
    const float excess = coherence_.scores()[std::min(lag, lags - 1)] - 1;
    sure_ = sure_ || excess > kSure * least_excess_;
    faded_ = !sure_ && excess < kFaded * least_excess_;
  }
  const bool wins =
      coherence_.scores()[peak] > 1 + least_excess_ && !(present && still_holds(*present, peak));
  if (std::abs(peak - candidate_) > 1) wins_ = 0;
  wins_ = wins ? wins_ + 1 : 0;
  candidate_ = peak;
  if (wins_ < (present ? kProofRenewals : 1)) return std::nullopt;
  wins_ = 0;
  faded_ = false;
  return peak;
}

std::optional<double> DelayFinder::refine(double present, Transform& transform) {
  if (++since_refined_ < framing_.frames_in(kMemorySeconds)) return std::nullopt;
  since_refined_ = 0;
  const auto hop = static_cast<double>(framing_.hop);
  const Index lag = std::min(std::lround(present / hop), std::ssize(coherence_.scores()) - 1);
  if (coherence_.scores()[lag] < 1 + kClear * least_excess_) return std::nullopt;
  const double delay = delay_of(lag, transform);
  return std::abs(delay - present) <= hop ? std::optional(delay) : std::nullopt;
}

void DelayFinder::compare(const Spectra& echoes, const Spectra& mics) {
  for (size_t mic = 0; mic < mics.size(); ++mic)
    estimates_[mic].push({&echoes[mic], 1}, {&mics[mic], 1});
}

bool DelayFinder::cancels_more(float times) const {
  float filter = 0;
  for (const Coherence& estimate : estimates_) filter += estimate.strength(0);
  return coherence_.strength(candidate_) > times * filter;
}

}  // namespace antiphase::echo
