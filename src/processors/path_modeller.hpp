#pragma once

#include "processors/implementation.hpp"

namespace antiphase {

/// All that a `PathModeller` tells a controller.
struct PathEstimate {
  /// Ŝ as [mic, source, tap].
  FirMatrix paths;
  /// The measured error of Ŝ, as a share of its norm.
  double uncertainty = 0;
};

/// Learns the secondary paths from the signals x, y and e alone.
///
/// White noise v, the probe, is added to the outputs, and an adaptive filter fits
/// e = P∗x − S∗(y + v). Only the probe tells S from P, because y is itself a filter of x. Fitting P
/// too takes the noise out of the way of S, so a faint probe is enough. The fit holds whatever the
/// controller does, so a controller that changes quickly does not disturb it.
///
/// Call `probe` and then `learn` for each chunk.
class PathModeller {
 public:
  /// `backend` gives the precision and the device.
  PathModeller(Modelling modelling, Index sources, const Backend& backend);

  Index chunk_length() const { return modelling_.filter.block; }

  /// The noise to add to the outputs during the next chunk, as [time, source].
  Signal probe(Index frames) const;
  /// Learns from a chunk whose outputs included that noise.
  void learn(const Signal& reference, const Response& response);

  /// Whether Ŝ is good enough for control to start.
  bool ready() const { return time_ >= modelling_.waiting_frames(); }
  const PathEstimate& estimate() const { return estimate_; }

  Snapshot save() const { return fit_.save(); }
  void load(const Snapshot& snapshot);

 private:
  void read_estimate();

  Modelling modelling_;
  ClosedLoop fit_;
  PathEstimate estimate_;
  Index time_ = 0;
};

}  // namespace antiphase
