#include "jobs/identify/path_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dsp/random.hpp"
#include "plant/wiener.hpp"
#include "signals/alignment.hpp"

namespace antiphase {
namespace {

// Taps that are 90 dB below the whole path are not looked for, even with no noise.
constexpr double kLeastTapShare = 1e-9;
// Before any fit, the rough paths of a sweep ring for long after their strong taps. So the first
// search stops 45 dB below the whole path.
constexpr double kFirstTapShare = 3e-5;
constexpr int kMostRounds = 8;
// A window is widened by this many taps on each side, and by an eighth at its end, for the
// ringing before an arrival and for the tail that fades into the noise.
constexpr Index kMargin = 8;

double total(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

// `source` with each channel later by the start of its window.
Source staggered(Source source, const std::vector<TapWindow>& windows) {
  const Index latest = std::ranges::max(windows, {}, &TapWindow::first).first;
  source.open = [open = source.open, windows, latest](Index trial) -> Stream {
    return [read = open(trial), windows, latest,
            held = Signal(latest, std::ssize(windows))](Index count) mutable {
      held.append(read(count));
      Signal chunk(count, held.channels);
      for (Index t = 0; t < count; ++t) {
        for (Index k = 0; k < held.channels; ++k)
          chunk(t, k) = held(latest + t - windows[k].first, k);
      }
      held = held.slice(count, latest);
      return chunk;
    };
  };
  return source;
}

// The first `frames` frames of `source`, from the frame `start` on and then from the beginning.
Source rotated(Source source, Index frames, Index start) {
  source.open = [source, frames, start](Index trial) -> Stream {
    return [end = delayed(source, -start).open(trial), beginning = source.open(trial),
            left = frames - start](Index count) mutable {
      Signal chunk = end(std::min(count, left));
      left -= chunk.frames;
      chunk.append(beginning(count - chunk.frames));
      return chunk;
    };
  };
  return source;
}

}  // namespace

PathFit::PathFit(const Recording& recording, std::optional<Index> taps, Index reach, Index longest)
    : recording_(recording),
      fixed_(taps.has_value()),
      reach_(reach),
      longest_(taps.value_or(longest)),
      windows_(recording.played.channels, {0, taps.value_or(0)}),
      whole_gains_(recording.played.channels, recording.heard.channels),
      paths_(recording.heard.channels, recording.played.channels, 1) {
  const Moments played = Moments::of(recording.played, recording.frames),
                heard = Moments::of(recording.heard, recording.frames);
  for (Index k = 0; k < paths_.inputs; ++k) {
    for (Index m = 0; m < paths_.outputs; ++m)
      whole_gains_(k, m) = heard.variance[m] / played.variance[k];
  }
  if (!fixed_) grow_windows(kFirstTapShare);
  refit(recording);
}

// Each fit lowers the residual, in which fainter taps then stand out. It also gives the noise, and
// so the ridge for the next: a prior that keeps bands which the excitation misses near zero.
void PathFit::refit(const Recording& recording) {
  recording_ = recording;
  const double heard = total(Moments::of(recording.heard, recording.frames).variance);
  for (int round = 1;; ++round) {
    paths_ = solve(recording_);
    const Moments left = Moments::of(recording_.residual(paths_).heard, recording.frames);
    recording_.heard = less_offsets(recording_.heard, left.mean);
    const double noise = total(left.variance) / (1 - unknowns_per_frame());
    const double ridge =
        std::max(unknowns_per_frame() * noise / std::max(heard - noise, 1e-3 * heard), 1e-12);
    const std::vector<TapWindow> fitted = windows_;
    const bool settled = !grow_windows(kLeastTapShare) && ridge > ridge_ / 2 && ridge < 2 * ridge_;
    if (settled || round == kMostRounds) {
      windows_ = fitted;
      return;
    }
    ridge_ = ridge;
  }
}

// All sources are fitted with the length of the longest window.
Index PathFit::length() const {
  const Index taps = std::ranges::max(windows_, {}, &TapWindow::size).size();
  return std::min(longest_, fixed_ ? taps : round_up(std::max<Index>(taps, 1), 16));
}

double PathFit::unknowns_per_frame() const {
  return static_cast<double>(length() * paths_.inputs) / static_cast<double>(recording_.frames);
}

bool PathFit::grow_windows(double least_share) {
  RoughPaths rough(recording_.residual(paths_), reach_, 0, recording_.frames);
  const std::vector<TapWindow> before = windows_;
  const Index taps = length();
  missed_energy_ = 0;
  for (Index k = 0; k < paths_.inputs; ++k) {
    TapWindow& window = windows_[k];
    const TapWindow fitted = window.size() == 0
                                 ? window
                                 : TapWindow{window.first, std::min(window.first + taps, reach_)};
    std::vector<double> least_noise(paths_.outputs);
    for (Index m = 0; m < paths_.outputs; ++m) least_noise[m] = least_share * whole_gains_(k, m);
    const auto [wanted, energy] = rough.around(k, fitted, longest_, least_noise);
    missed_energy_ += energy;
    if (fixed_ || wanted == fitted) continue;
    const Index margin = std::min(kMargin, (longest_ - wanted.size()) / 2);
    if (wanted.first != fitted.first) window.first = std::max<Index>(wanted.first - margin, 0);
    if (wanted.end != fitted.end)
      window.end =
          std::min({wanted.end + margin + wanted.size() / 8, window.first + longest_, reach_});
  }
  return windows_ != before;
}

FirMatrix PathFit::solve(const Recording& recording) const {
  const Recording shifted{staggered(recording.played, windows_), recording.heard, recording.frames};
  const FirMatrix fitted = fit_wiener(shifted.scene(), length(), ridge_).weights;
  FirMatrix paths(fitted.outputs, fitted.inputs,
                  std::ranges::max(windows_, {}, &TapWindow::first).first + fitted.taps);
  for (Index m = 0; m < paths.outputs; ++m) {
    for (Index k = 0; k < paths.inputs; ++k)
      std::ranges::copy(fitted.filter(m, k), &paths(m, k, windows_[k].first));
  }
  return paths;
}

// A bootstrap: the measurement is repeated on known paths, and its error is observed.
// The known paths are the fitted ones with random signs, which gives them energy in the bands that
// the excitation misses. The noise is the residual, moved in time so that the fit has not seen it.
double PathFit::uncertainty() const {
  const double found = energy(paths_.values);
  if (found == 0) return 1;
  FirMatrix known = paths_;
  Random random(0, 0, Purpose::kExcitation);
  for (double& tap : known.values) tap = random.uniform() < 0.5 ? -tap : tap;
  // The golden section, so that no repeated excitation falls on itself.
  const auto start = static_cast<Index>(0.382 * static_cast<double>(recording_.frames));
  const Source noise = rotated(recording_.residual(paths_).heard, recording_.frames, start);
  const FirMatrix measured = solve(
      {recording_.played,
       sum_of(filtered(recording_.played, known), noise, 1 / std::sqrt(1 - unknowns_per_frame())),
       recording_.frames});
  double error = 0;
  for (size_t i = 0; i < known.values.size(); ++i)
    error += std::pow(measured.values[i] - known.values[i], 2);
  return std::min(1.0, std::sqrt((error + missed_energy_) / (found + missed_energy_)));
}

}  // namespace antiphase
