#pragma once

#include "jobs/identify/path_search.hpp"

namespace antiphase {

/// Least-squares paths for all sources at once. Each source has a window of taps of its own, so a
/// delay costs no unknowns.
class PathFit {
 public:
  /// With `taps`, every window is that long and starts at zero. Otherwise the windows are found
  /// within the first `reach` taps, and are at most `longest` long.
  PathFit(const Recording& recording, std::optional<Index> taps, Index reach, Index longest);

  /// Fits again to another version of the same recording, from the windows found so far.
  void refit(const Recording& recording);

  /// The recording that was fitted, without the offsets of its microphones.
  const Recording& recording() const { return recording_; }
  /// [mic, source, tap]
  const FirMatrix& paths() const { return paths_; }
  /// An estimate of ‖Ŝ − S‖/‖S‖, from 0 to 1.
  double uncertainty() const;

 private:
  bool grow_windows(double least_share);
  FirMatrix solve(const Recording& recording) const;
  Index length() const;
  double unknowns_per_frame() const;

  Recording recording_;
  bool fixed_;
  Index reach_, longest_;
  std::vector<TapWindow> windows_;  // [source]
  Signal whole_gains_;              // [source, mic]: a mic's power over a source's
  double ridge_ = 1e-4;             // until the noise is known
  FirMatrix paths_;
  double missed_energy_ = 0;  // of the paths outside the windows
};

}  // namespace antiphase
