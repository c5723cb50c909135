#include "signals/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "dsp/fft.hpp"
#include "io/audio.hpp"

namespace antiphase {
namespace {

// At the full rate, a larger drift than this blurs the peak of a segment. It is first looked for at
// a low rate, at which a segment holds few enough samples.
constexpr double kMostFineDrift = 500e-6, kCoarseRate = 2000;
// In standard deviations of the correlation. Chance reaches about 6 over all lags and drifts.
constexpr double kLeastPeak = 9;

// So that one segment touches neither end of the files.
constexpr Index kFewestSegments = 3;

using Floats = kernel::Buffer<float>;

// Up to four channels, loudest first.
std::vector<Signal> loudest_channels(const Signal& signal) {
  std::vector<Signal> channels(signal.channels);
  for (Index i = 0; i < signal.channels; ++i) channels[i] = signal.select(std::vector{i});
  std::ranges::stable_sort(channels, std::greater(),
                           [](const Signal& channel) { return energy(channel.values); });
  channels.resize(std::min(signal.channels, kMostAlignedChannels));
  return channels;
}

// Abrupt ends would correlate with each other, and pass for an echo with no delay.
void fade_ends(Signal& signal, Index length) {
  for (Index t = 0; t < std::min(length, signal.frames / 2); ++t) {
    const double gain = 0.5 - 0.5 * std::cos(std::numbers::pi * static_cast<double>(t) /
                                             static_cast<double>(length));
    signal(t, 0) *= gain;
    signal(signal.frames - 1 - t, 0) *= gain;
  }
}

// The phase transform (Knapp and Carter, 1976) of each half second of the mixture against the
// reference, over the lags −reach to reach. Every frequency counts alike, so the peak is sharp.
class SegmentCorrelations {
 public:
  SegmentCorrelations(Signal reference, const Signal& mixture, double rate)
      : reach_(round_up(std::lround(rate), kernel::kMaxLanes)),
        segment_(std::min(reach_ / 2, ceil_div(mixture.frames, kFewestSegments))),
        fft_(kernel::fft_bins(5 * reach_ / 4 + margin())) {
    fade_ends(reference, segment_ / 20);
    for (Index start = 0; start < mixture.frames; start += segment_) {
      Signal heard = mixture.slice(start, std::min(segment_, mixture.frames - start));
      Signal played =
          reference.slice(start - reach_ - margin(), segment_ + 2 * (reach_ + margin()));
      fade_ends(heard, segment_ / 20);
      fade_ends(played, segment_ / 20);
      add(spectrum_of(heard.slice(-2 * reach_ - margin(), 2 * fft_.bins())),
          spectrum_of(played.slice(0, 2 * fft_.bins())));
      times_.push_back(static_cast<double>(start) +
                       static_cast<double>(segment_ - mixture.frames) / 2);
    }
  }

  Index reach() const { return reach_; }

  /// The segments' sum, each shifted to where its echo would be at the middle. Index 0 is −reach.
  Floats sum(double drift) const {
    Floats total(2 * reach_);
    const float one = 1;
    for (Index i = 0; i < std::ssize(times_); ++i) {
      ops_.add_scaled(total.data(), shifted(i, drift, 0), 0, 1, &one, 2 * reach_);
    }
    return total;
  }

  /// Whether the first and the last segment alone make `peak`, an index of `sum`. With tones and no
  /// noise, the files' faded ends give such a peak.
  bool rests_on_ends(double drift, Index peak) const {
    double all = 0, inner = 0;
    for (Index i = 0; i < std::ssize(lags_); ++i) {
      all += *shifted(i, drift, peak);
      if (i > 0 && i + 1 < std::ssize(lags_)) inner += *shifted(i, drift, peak);
    }
    return inner / all < 0.2;
  }

  /// Whether the segments before and after the bulk of the evidence for `peak`, an index of `sum`,
  /// show the same response at the same lags. Under a wrong drift they show it shifted, if at all.
  bool confirms(double drift, Index peak) const {
    const Index width = reach_ / 20, count = std::ssize(lags_);
    std::vector<double> evidence(count);
    for (Index i = 0; i < count; ++i) evidence[i] = std::abs(*shifted(i, drift, peak));
    std::partial_sum(evidence.begin(), evidence.end(), evidence.begin());
    const Index middle = std::ranges::lower_bound(evidence, evidence.back() / 2) - evidence.begin();
    std::vector<double> early(2 * width), late(2 * width);
    for (Index i = 0; i < count; ++i) {
      std::vector<double>& side = i < middle ? early : late;
      if (i != middle)
        std::transform(side.begin(), side.end(), shifted(i, drift, peak - width), side.begin(),
                       std::plus());
    }
    double aligned = 0, elsewhere = 0;
    for (Index shift = -width; shift <= width; ++shift) {
      const double match = std::transform_reduce(early.begin() + std::max<Index>(-shift, 0),
                                                 early.end() - std::max<Index>(shift, 0),
                                                 late.begin() + std::max<Index>(shift, 0), 0.0);
      double& best = std::abs(shift) <= 1 ? aligned : elsewhere;
      best = std::max(best, match);
    }
    // Unrelated responses match by chance with this standard deviation.
    const double chance = std::sqrt(energy(early) * energy(late) / static_cast<double>(2 * width));
    return aligned > elsewhere && aligned > kLeastPeak * chance;
  }

 private:
  const float* shifted(Index segment, double drift, Index index) const {
    return &lags_[segment][reach_ + std::lround(drift * times_[segment]) + index];
  }

  // The faded ends of the two segments correlate with each other. Taking this much more of the
  // reference puts that outside the lags.
  Index margin() const { return segment_ / 10; }

  std::vector<double> spectrum_of(const Signal& frame) {
    std::vector<double> spectrum(2 * fft_.bins());
    fft_.forward(frame.row(0), frame.row(fft_.bins()), spectrum.data());
    return spectrum;
  }

  void add(std::vector<double> heard, const std::vector<double>& played) {
    const Index bins = fft_.bins();
    std::vector<double> cross(2 * bins);
    fft_.ops().spectral_correlate(cross.data(), heard.data(), played.data(), bins);
    const double floor = 1e-12 * std::sqrt(energy(cross) / static_cast<double>(bins)) + 1e-300;
    for (Index bin = 0; bin < bins; ++bin) {
      const double size =
          std::sqrt(cross[bin] * cross[bin] + cross[bins + bin] * cross[bins + bin]) + floor;
      cross[bin] /= size;
      cross[bins + bin] /= size;
    }
    fft_.inverse(cross.data(), heard.data());
    std::copy_n(heard.begin(), 2 * reach_, lags_.emplace_back(4 * reach_).begin() + reach_);
  }

  Index reach_, segment_;
  kernel::Fft<double> fft_;
  kernel::Simd<float> ops_ = kernel::simd<float>();
  std::vector<Floats> lags_;   // with `reach` zeros on each side
  std::vector<double> times_;  // from the middle of the stretch
};

float peak_of(const Floats& lags) {
  const auto [least, most] = std::ranges::minmax(lags);
  return std::max(-least, most);
}

// Trial drifts lie half a sample apart over the whole stretch.
double find_drift(const SegmentCorrelations& correlations, Index frames, double most) {
  const double spacing = 0.5 / static_cast<double>(frames);
  const auto trials = static_cast<Index>(most / spacing);
  double best = 0;
  float highest = 1.15F * peak_of(correlations.sum(0));
  for (Index trial = -trials; trial <= trials; ++trial) {
    const double drift = spacing * static_cast<double>(trial);
    if (const float peak = peak_of(correlations.sum(drift)); peak > highest) {
      highest = peak;
      best = drift;
    }
  }
  return best;
}

// The delay is that at the middle of the signals.
std::optional<Alignment> align_finely(const Signal& reference, const Signal& mixture, double rate) {
  const SegmentCorrelations correlations(reference, mixture, rate);
  const double drift = find_drift(correlations, mixture.frames, kMostFineDrift);
  const Floats lags = correlations.sum(drift);
  const float peak = peak_of(lags);
  const double deviation = std::sqrt(energy(std::vector<double>(lags.begin(), lags.end())) /
                                     static_cast<double>(lags.size()));
  if (peak <= kLeastPeak * deviation) return std::nullopt;

  // A reflection can be stronger than the direct sound, so look up to 50 ms before the peak.
  const auto strongest =
      std::ranges::find_if(lags, [&](float value) { return std::abs(value) == peak; });
  const double threshold = std::max(0.5 * peak, kLeastPeak * deviation);
  const auto first =
      std::find_if(strongest - std::min<Index>(strongest - lags.begin(), correlations.reach() / 20),
                   strongest, [&](float value) { return std::abs(value) > threshold; });
  const auto lag = static_cast<double>(first - lags.begin() - correlations.reach());

  // A room's reflections follow the peak within a quarter of a second.
  const Index at = strongest - lags.begin();
  bool unique = !correlations.rests_on_ends(drift, at);
  for (Index i = 0; i < std::ssize(lags); ++i) {
    const bool reflection =
        i >= at - correlations.reach() / 20 && i < at + correlations.reach() / 4;
    unique = unique && (reflection || std::abs(lags[i]) <= threshold);
  }
  // At the end of the range, the true drift may lie just beyond it.
  const bool confirmed = std::abs(drift) < 0.9 * kMostFineDrift && correlations.confirms(drift, at);
  if (!unique && !confirmed) return std::nullopt;
  return Alignment{lag, drift, confirmed, unique};
}

Signal resampled(const Signal& signal, double from, double to) {
  const Source source = io::resample(source_of("", signal, from), to);
  return source.open(0)(source.frames);
}

std::optional<Alignment> align_pair(const Signal& reference, const Signal& mixture, double rate) {
  const auto plain = align_finely(reference, mixture, rate);
  if (plain && plain->drift_is_confirmed) return plain;

  const Signal slow = resampled(mixture, rate, kCoarseRate);
  const double coarse = find_drift({resampled(reference, rate, kCoarseRate), slow, kCoarseRate},
                                   slow.frames, kMostDrift + kMostFineDrift);
  if (std::abs(coarse) < kMostFineDrift / 2) return plain;
  auto found = align_finely(resampled(reference, rate, rate / (1 - coarse)), mixture, rate);
  if (!found || !found->drift_is_confirmed) return plain;
  // The mixture at n holds the stretched reference at n − delay, and so the reference at
  // (1 − coarse)·(n − delay).
  found->delay += coarse * (static_cast<double>(mixture.frames) / 2 - found->delay);
  found->drift += coarse * (1 - found->drift);
  return found;
}

}  // namespace

bool can_align(const Scene& scene) {
  return scene.rate >= 4000 && scene.rate <= 192000 &&
         static_cast<double>(scene.frames) >= scene.rate / 2;
}

std::optional<Alignment> find_alignment(const Scene& scene, Index loudest) {
  const auto [part, start] =
      excerpt(scene, loudest, std::lround(std::min(30 * scene.rate, 720e3)), 1);
  const Index frames = part.frames;
  const Chunk stretch = part.open(0)(frames);
  const std::vector<Signal> references = loudest_channels(stretch.reference);
  std::optional<Alignment> earliest, confirmed;
  for (const Signal& mixture : loudest_channels(stretch.disturbance)) {
    for (const Signal& reference : references) {
      const auto found = align_pair(reference, mixture, scene.rate);
      if (!found) continue;
      if (found->drift_is_confirmed) confirmed = found;
      if (!earliest || found->delay < earliest->delay) earliest = found;
    }
  }
  // All the channels of a file share a clock.
  if (confirmed && !earliest->drift_is_confirmed) {
    earliest->drift = confirmed->drift;
    earliest->drift_is_confirmed = true;
  }
  if (earliest)
    earliest->delay -=
        earliest->drift * (static_cast<double>(start) + static_cast<double>(frames) / 2);
  return earliest;
}

Source delayed(Source source, Index frames) {
  source.open = [open = std::move(source.open), frames](Index trial) -> Stream {
    const Stream read = open(trial);
    return [read, skipped = std::max<Index>(-frames, 0),
            silence = std::max<Index>(frames, 0)](Index count) mutable {
      if (skipped > 0) read(std::exchange(skipped, 0));
      const Index padding = std::min(silence, count);
      silence -= padding;
      return read(count - padding).slice(-padding, count);
    };
  };
  return source;
}

}  // namespace antiphase
