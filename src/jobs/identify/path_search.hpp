#pragma once

#include "dsp/fft.hpp"
#include "jobs/identify/recording.hpp"

/// Finds where in time the paths lie, at a cost that grows only in proportion to the sources.
namespace antiphase {

/// The taps from `first` up to, and not including, `end`.
struct TapWindow {
  Index first = 0, end = 0;

  Index size() const { return end - first; }
  bool operator==(const TapWindow&) const = default;
};

/// Rough paths: each microphone's cross-spectrum with each source, over that source's smoothed
/// power spectrum. The other sources count as noise.
class RoughPaths {
 public:
  /// Uses the frames from `from` up to `to`, for taps up to `reach`.
  RoughPaths(const Recording& recording, Index reach, Index from, Index to);

  /// What lies around one source's window and stands out from the noise.
  struct Surroundings {
    /// The window, grown over the taps that are worth fitting.
    TapWindow window;
    /// The energy of the paths outside the window as it was given.
    double energy = 0;
  };
  /// For rough paths of a residual, with `fitted` the taps that made it. An empty window grows from
  /// the strongest stretch, if any stands out. No window grows past `longest` taps. `least_noise`
  /// is an energy for each microphone below which a tap is not worth having.
  Surroundings around(Index source, TapWindow fitted, Index longest,
                      std::span<const double> least_noise);

  /// The number of samples by which these paths are later than `earlier`, up to `most` either way.
  Index lag_after(const RoughPaths& earlier, Index most);
  /// The share of the sources' frequencies that both stretches excite.
  double shared_band(const RoughPaths& other) const;
  /// Σ|cross-spectrum|²/power over all paths: about the energy that fixed paths can explain.
  double explained_energy() const { return explained_; }

  /// The first tap from `from` on that is at most 10 dB below tap 0, in any path. It is the reach
  /// if there is none.
  Index first_repeat(Index from);

  static double bytes(Index sources, Index mics, Index reach);

 private:
  void whiten();

  Index sources_, mics_, reach_, lead_;
  kernel::Fft<double> fft_;
  std::vector<std::vector<double>> spectra_;  // [mic·source], the paths delayed by `lead_`
  std::vector<std::vector<double>> powers_;   // [source][bin]
  double explained_ = 0;
};

/// The part of `reach` in which paths can be told apart. If a source repeats itself or another
/// after some time, as sweeps do, a sound that is that much later could have come from either.
Index unambiguous_reach(const Recording& recording, Index reach);

}  // namespace antiphase
