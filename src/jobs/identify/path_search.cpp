#include "jobs/identify/path_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "signals/alignment.hpp"

namespace antiphase {
namespace {

// A fitted tap brings one tap's noise with it, so it must hold that much again to be worth fitting.
constexpr double kWorthFitting = 2;
// Taps are counted as part of the path, even if not worth fitting, down to this many times the
// noise.
constexpr double kAboveNoise = 1.5;
// Noise alone gains up to about 25 times one tap's noise over its best stretch of a second.
constexpr double kLeastGain = 40;
// The median of the square of a standard normal variable.
constexpr double kMedianSquare = 0.455;
// A source's power is averaged over this many bins, and counts as at least this share of its mean.
constexpr Index kSmoothedBins = 32;
constexpr double kPowerFloor = 0.01;

// The lags before tap 0 hold no path, so they show the noise.
Index lead_for(Index reach) { return ceil_div(reach, 4); }

// How many of the taps from `first` on, in order, give the largest Σ(level − threshold).
template <class Iterator>
Index best_run(const Iterator& first, const Iterator& last, double threshold) {
  Index best = 0;
  double sum = 0, most = 0;
  for (Iterator tap = first; tap != last; ++tap) {
    sum += *tap - threshold;
    if (sum <= most) continue;
    most = sum;
    best = tap - first + 1;
  }
  return best;
}

TapWindow grown(TapWindow window, const std::vector<double>& levels, double threshold,
                Index longest) {
  const auto room = [&](Index taps) { return std::clamp<Index>(longest - window.size(), 0, taps); };
  const auto before = levels.rend() - window.first;
  const auto after = levels.begin() + window.end;
  window.first -= best_run(before, before + room(window.first), threshold);
  window.end += best_run(after, after + room(levels.end() - after), threshold);
  return window;
}

double gain_of(TapWindow window, const std::vector<double>& levels) {
  return std::reduce(levels.begin() + window.first, levels.begin() + window.end) -
         kWorthFitting * static_cast<double>(window.size());
}

}  // namespace

double RoughPaths::bytes(Index sources, Index mics, Index reach) {
  return 16 * static_cast<double>((mics + 3) * (sources + 1)) *
         static_cast<double>(kernel::fft_bins(reach + lead_for(reach)));
}

RoughPaths::RoughPaths(const Recording& recording, Index reach, Index from, Index to)
    : sources_(recording.played.channels),
      mics_(recording.heard.channels),
      reach_(reach),
      lead_(lead_for(reach)),
      fft_(kernel::fft_bins(reach + lead_)),
      spectra_(mics_ * sources_, std::vector<double>(2 * fft_.bins())),
      powers_(sources_, std::vector<double>(fft_.bins())) {
  const Index bins = fft_.bins();
  // One channel over a block. With `first`, the frames outside the stretch are zero.
  const auto block_of = [&](const Signal& signal, Index channel, std::optional<Index> first) {
    std::vector<double> block(bins);
    for (Index t = 0; t < signal.frames; ++t) {
      if (!first || (*first + t >= from && *first + t < to)) block[t] = signal(t, channel);
    }
    return block;
  };
  std::vector<double> played(2 * bins), product(2 * bins);
  std::vector heard(mics_, played), earlier(sources_, std::vector<double>(bins));
  const Recording late{recording.played, delayed(recording.heard, lead_), to + lead_};
  for_each_chunk(late, bins, [&](const Chunk& chunk, Index start) {
    for (Index m = 0; m < mics_; ++m)
      fft_.forward(fft_.zeros(), block_of(chunk.disturbance, m, start - lead_).data(),
                   heard[m].data());
    for (Index k = 0; k < sources_; ++k) {
      fft_.forward(fft_.zeros(), block_of(chunk.reference, k, start).data(), played.data());
      for (Index bin = 0; bin < bins; ++bin)
        powers_[k][bin] += played[bin] * played[bin] + played[bins + bin] * played[bins + bin];
      std::vector<double> block = block_of(chunk.reference, k, {});
      fft_.forward(earlier[k].data(), block.data(), played.data());
      earlier[k] = std::move(block);
      for (Index m = 0; m < mics_; ++m) {
        fft_.ops().spectral_correlate(product.data(), heard[m].data(), played.data(), bins);
        std::vector<double>& sum = spectra_[m * sources_ + k];
        std::ranges::transform(sum, product, sum.begin(), std::plus());
      }
    }
  });
  whiten();
}

void RoughPaths::whiten() {
  const Index bins = fft_.bins();
  const auto band_of = [&](Index bin) {
    return static_cast<Index>(std::abs(fft_.angle(bin)) / std::numbers::pi *
                              static_cast<double>(bins)) /
           kSmoothedBins;
  };
  for (Index k = 0; k < sources_; ++k) {
    std::vector<double>& power = powers_[k];
    std::vector<double> bands(bins / kSmoothedBins);
    for (Index bin = 0; bin < bins; ++bin) bands[band_of(bin)] += power[bin] / kSmoothedBins;
    const double floor =
        kPowerFloor * std::reduce(power.begin(), power.end()) / static_cast<double>(bins);
    for (Index bin = 0; bin < bins; ++bin) power[bin] = bands[band_of(bin)];
    for (Index m = 0; m < mics_; ++m) {
      for (Index i = 0; i < 2 * bins; ++i) {
        double& value = spectra_[m * sources_ + k][i];
        const double cross = value;
        value = floor > 0 ? cross / std::max(power[i % bins], floor) : 0;
        explained_ += cross * value;
      }
    }
  }
}

RoughPaths::Surroundings RoughPaths::around(Index source, TapWindow fitted, Index longest,
                                            std::span<const double> least_noise) {
  // For each tap: its energy over the noise, averaged over the microphones, and less the noise.
  std::vector<double> levels(reach_), excess(reach_), taps(2 * fft_.bins());
  double live_mics = 0;
  for (Index m = 0; m < mics_; ++m) {
    fft_.inverse(spectra_[m * sources_ + source].data(), taps.data());
    for (double& tap : taps) tap *= tap;
    std::nth_element(taps.begin(), taps.begin() + lead_ / 2, taps.begin() + lead_);
    const double noise = taps[lead_ / 2] / kMedianSquare;
    if (noise == 0) continue;
    ++live_mics;
    for (Index l = 0; l < reach_; ++l) {
      levels[l] += taps[lead_ + l] / std::max(noise, least_noise[m]);
      excess[l] += taps[lead_ + l] - noise;
    }
  }
  for (double& level : levels) level /= std::max(live_mics, 1.0);

  TapWindow seed = fitted;
  if (fitted.size() == 0) {
    const Index peak = std::ranges::max_element(levels) - levels.begin();
    seed = {peak, peak};
  }
  Surroundings found{grown(seed, levels, kWorthFitting, longest)};
  if (gain_of(found.window, levels) - gain_of(seed, levels) < kLeastGain) found.window = fitted;
  const TapWindow audible = grown(seed, levels, kAboveNoise, reach_);
  for (Index l = audible.first; l < audible.end; ++l)
    found.energy += l < fitted.first || l >= fitted.end ? excess[l] : 0;
  found.energy = std::max(found.energy, 0.0);
  return found;
}

Index RoughPaths::lag_after(const RoughPaths& earlier, Index most) {
  const Index size = 2 * fft_.bins();
  std::vector<double> sum(size), product(size), lags(size);
  for (size_t path = 0; path < spectra_.size(); ++path) {
    fft_.ops().spectral_correlate(product.data(), spectra_[path].data(),
                                  earlier.spectra_[path].data(), fft_.bins());
    std::ranges::transform(sum, product, sum.begin(), std::plus());
  }
  fft_.inverse(sum.data(), lags.data());
  // The transform is negacyclic, so negative lags come at the end with their sign changed.
  const auto at = [&](Index lag) { return lag < 0 ? -lags[size + lag] : lags[lag]; };
  most = std::min(most, lead_);
  Index best = 0;
  for (Index lag = -most; lag <= most; ++lag) best = at(lag) > at(best) ? lag : best;
  return best;
}

Index RoughPaths::first_repeat(Index from) {
  Index first = reach_;
  std::vector<double> taps(2 * fft_.bins());
  for (const std::vector<double>& spectrum : spectra_) {
    fft_.inverse(spectrum.data(), taps.data());
    for (Index l = from; l < first; ++l) {
      if (10 * taps[lead_ + l] * taps[lead_ + l] > taps[lead_] * taps[lead_]) first = l;
    }
  }
  return first;
}

double RoughPaths::shared_band(const RoughPaths& other) const {
  double shared = 0, all = 0;
  for (Index k = 0; k < sources_; ++k) {
    for (Index bin = 0; bin < fft_.bins(); ++bin) {
      shared += std::min(powers_[k][bin], other.powers_[k][bin]);
      all += std::max(powers_[k][bin], other.powers_[k][bin]);
    }
  }
  return shared / all;
}

// A microphone that hears every source at once, equally loud, shows each repeat as a late path.
Index unambiguous_reach(const Recording& recording, Index reach) {
  // Sooner than this, a repeat cannot be told from the ringing of a narrow band.
  constexpr Index kEarliestRepeat = 256;
  FirMatrix mix(1, recording.played.channels, 1);
  std::ranges::transform(Moments::of(recording.played, recording.frames).variance,
                         mix.values.begin(), [](double power) { return 1 / std::sqrt(power); });
  const Index repeat =
      RoughPaths({recording.played, filtered(recording.played, mix)}, reach, 0, recording.frames)
          .first_repeat(kEarliestRepeat);
  return repeat == reach ? reach : repeat - repeat / 10;
}

}  // namespace antiphase
