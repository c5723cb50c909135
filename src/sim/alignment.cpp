#include "antiphase/sim/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "antiphase/kernel/fft.hpp"

namespace antiphase {
namespace {

constexpr double kMostDrift = 500e-6;
// In standard deviations of the correlation. Chance reaches about 6 over all lags and drifts.
constexpr double kLeastPeak = 9;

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
        segment_(reach_ / 2),
        fft_(kernel::fft_bins(5 * reach_ / 4)) {
    fade_ends(reference, segment_ / 20);
    for (Index start = 0; start < mixture.frames; start += segment_) {
      Signal heard = mixture.slice(start, std::min(segment_, mixture.frames - start));
      Signal played = reference.slice(start - reach_, segment_ + 2 * reach_);
      fade_ends(heard, segment_ / 20);
      fade_ends(played, segment_ / 20);
      add(spectrum_of(heard.slice(-2 * reach_, 2 * fft_.bins())),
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
    for (size_t i = 0; i < times_.size(); ++i) {
      ops_.add_scaled(total.data(), &lags_[i][reach_ + std::lround(drift * times_[i])], 0, 1, &one,
                      2 * reach_);
    }
    return total;
  }

 private:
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
double find_drift(const SegmentCorrelations& correlations, Index frames) {
  const double spacing = 0.5 / static_cast<double>(frames);
  const auto trials = static_cast<Index>(kMostDrift / spacing);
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
std::optional<Alignment> align_pair(const Signal& reference, const Signal& mixture, double rate) {
  const SegmentCorrelations correlations(reference, mixture, rate);
  const double drift = find_drift(correlations, mixture.frames);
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
  return Alignment{lag, drift};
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
  std::optional<Alignment> earliest;
  for (const Signal& mixture : loudest_channels(stretch.disturbance)) {
    for (const Signal& reference : references) {
      const auto found = align_pair(reference, mixture, scene.rate);
      if (found && (!earliest || found->delay < earliest->delay)) earliest = found;
    }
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
