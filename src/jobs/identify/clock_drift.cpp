#include "jobs/identify/clock_drift.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>

#include "jobs/identify/path_search.hpp"
#include "signals/alignment.hpp"

namespace antiphase {
namespace {

using std::numbers::pi;

// The interpolator's taps on each side, and the fractions of a sample for which it is tabulated.
constexpr Index kHalfTaps = 96, kPhases = 1024;
// The differentiator's taps on each side.
constexpr Index kSlopeTaps = 16;

// A Blackman window over −1 to 1.
double taper(double x) { return 0.42 + 0.5 * std::cos(pi * x) + 0.08 * std::cos(2 * pi * x); }

// Windowed sincs as [phase, tap]. They are flat up to 97% of the Nyquist frequency. A library's
// resampler would cut off the top tenth of the band, and so of every path.
const Signal& interpolators() {
  static const Signal table = [] {
    Signal sincs(kPhases + 1, 2 * kHalfTaps);
    for (Index phase = 0; phase <= kPhases; ++phase) {
      for (Index tap = 0; tap < 2 * kHalfTaps; ++tap) {
        const double x =
            static_cast<double>(tap + 1 - kHalfTaps) - static_cast<double>(phase) / kPhases;
        sincs(phase, tap) = x == 0 ? 1 : std::sin(pi * x) / (pi * x) * taper(x / kHalfTaps);
      }
    }
    return sincs;
  }();
  return table;
}

// Reads a stream at the times 0, pace, 2·pace and so on.
class Interpolator {
 public:
  Interpolator(Stream read, Index channels, double pace)
      : read_(std::move(read)), pace_(pace), held_(kHalfTaps - 1, channels) {}

  Signal operator()(Index count) {
    held_.append(read_(whole(next_ + count) + 2 * kHalfTaps - first_ - held_.frames));
    Signal output(count, held_.channels);
    const Signal& sincs = interpolators();
    for (Index channel = 0; channel < held_.channels; ++channel) {
      const Signal samples = held_.select(std::vector{channel});
      for (Index t = 0; t < count; ++t) {
        const double phase = std::fmod(static_cast<double>(next_ + t) * pace_, 1) * kPhases;
        std::array<double, 2> nearest{};
        ops_.dots(nearest.data(), sincs.row(static_cast<Index>(phase)), sincs.channels, 2,
                  samples.row(whole(next_ + t) - first_), sincs.channels);
        output(t, channel) = std::lerp(nearest[0], nearest[1], phase - std::floor(phase));
      }
    }
    next_ += count;
    held_ = held_.slice(whole(next_) - first_, 2 * kHalfTaps);
    first_ = whole(next_);
    return output;
  }

 private:
  Index whole(Index frame) const { return static_cast<Index>(static_cast<double>(frame) * pace_); }

  kernel::Simd<double> ops_ = kernel::simd<double>();
  Stream read_;
  double pace_;
  Signal held_;  // the input from the frame first_ + 1 − kHalfTaps on
  Index first_ = 0, next_ = 0;
};

// The paths' derivatives in time, later by `kSlopeTaps`. An ideal differentiator is (−1)ⁿ/n.
FirMatrix slopes_of(const FirMatrix& paths) {
  FirMatrix slopes(paths.outputs, paths.inputs, paths.taps + 2 * kSlopeTaps);
  for (Index n = -kSlopeTaps; n <= kSlopeTaps; ++n) {
    if (n == 0) continue;
    const auto x = static_cast<double>(n);
    const double gain = (n % 2 == 0 ? 1 : -1) / x * taper(x / (kSlopeTaps + 1));
    for (Index path = 0; path < paths.outputs * paths.inputs; ++path) {
      for (Index l = 0; l < paths.taps; ++l)
        slopes.values[path * slopes.taps + kSlopeTaps + n + l] +=
            gain * paths.values[path * paths.taps + l];
    }
  }
  return slopes;
}

struct Halves {
  RoughPaths first, second;
  Index apart;

  Halves(const Recording& recording, Index reach)
      : first(recording, reach, 0, recording.frames / 2),
        second(recording, reach, recording.frames / 2, recording.frames),
        apart(recording.frames / 2) {}

  // The paths come later in the second half by the drift over half of the recording.
  double drift() {
    const auto frames = static_cast<double>(apart);
    return static_cast<double>(second.lag_after(first, std::lround(2 * kMostDrift * frames))) /
           frames;
  }
};

}  // namespace

Recording on_one_clock(const Recording& recording, double drift) {
  if (drift == 0) return recording;
  Recording corrected = recording;
  corrected.heard.open = [heard = recording.heard, drift](Index trial) -> Stream {
    return Interpolator(heard.open(trial), heard.channels, 1 / (1 - drift));
  };
  // The last frames would be interpolated from beyond the end.
  const auto usable = static_cast<double>(std::max(recording.frames - kHalfTaps, kHalfTaps));
  corrected.frames = std::min(recording.frames, static_cast<Index>(usable * (1 - drift)));
  return corrected;
}

// Comparing the halves suits repeated sweeps, and noise with a small drift. A large drift blurs the
// paths of each half, and there the echo canceller's search in short segments does better.
std::optional<double> rough_drift(const Recording& recording, Index reach) {
  constexpr double kLeastSharedBand = 0.1;
  // A drift must explain this many times as much as none does. A smaller one is left to
  // `remaining_drift`.
  constexpr double kLeastGain = 1.05;
  constexpr int kMostRefinements = 4;
  std::vector<double> candidates;
  {
    Halves halves(recording, reach);
    if (halves.first.shared_band(halves.second) < kLeastSharedBand) return std::nullopt;
    candidates.push_back(halves.drift());
  }
  if (candidates[0] == 0) return 0;
  for (int round = 0; round < kMostRefinements; ++round) {
    const double more = Halves(on_one_clock(recording, candidates[0]), reach).drift();
    if (more == 0) break;
    candidates[0] += more;
  }
  if (const Scene scene = recording.scene(); can_align(scene)) {
    if (const auto found = find_alignment(scene, 0)) candidates.push_back(found->drift);
  }

  const auto explained = [&](double drift) {
    const Recording corrected = on_one_clock(recording, drift);
    return RoughPaths(corrected, reach, 0, corrected.frames).explained_energy();
  };
  double best = 0, most = kLeastGain * explained(0);
  for (const double drift : candidates) {
    if (const double energy = explained(drift); energy > most) {
      most = energy;
      best = drift;
    }
  }
  return best;
}

// With z the fitted sound, a small drift δ leaves the residual r(t) = −δ·(t − t₀)·z′(t). The fit
// has already taken up the delay at some time t₀, so this is a regression on t·z′ and z′.
DriftEstimate remaining_drift(const Recording& recording, const FirMatrix& paths) {
  const Recording slopes_and_residual{filtered(recording.played, slopes_of(paths)),
                                      delayed(recording.residual(paths).heard, kSlopeTaps),
                                      recording.frames};
  double zz = 0, tzz = 0, ttzz = 0, rz = 0, trz = 0, rr = 0;
  for_each_chunk(slopes_and_residual, 4096, [&](const Chunk& chunk, Index start) {
    for (Index n = 0; n < chunk.reference.frames; ++n) {
      const auto t = static_cast<double>(start + n);
      for (Index m = 0; m < paths.outputs; ++m) {
        const double z = chunk.reference(n, m), r = chunk.disturbance(n, m);
        zz += z * z;
        tzz += t * z * z;
        ttzz += t * t * z * z;
        rz += r * z;
        trz += t * r * z;
        rr += r * r;
      }
    }
  });
  if (zz == 0) return {};
  const double middle = tzz / zz, spread = ttzz - middle * tzz;
  return {-(trz - middle * rz) / spread,
          std::sqrt(rr / static_cast<double>(recording.frames * paths.outputs) / spread)};
}

}  // namespace antiphase
