#pragma once

#include <optional>
#include <vector>

#include "antiphase/sim/divergence.hpp"
#include "antiphase/sim/meter.hpp"

namespace antiphase {

/// Learning that is done before the run proper.
struct Training {
  /// Passes over the first `frames` frames.
  Index epochs = 0;
  Index frames = 0;
  /// Whether the weights stay as they are from then on.
  bool freeze = false;
};

/// Everything that runs in one batch have in common.
struct Setup {
  Scene scene;
  FilterSpec filter;
  Backend backend;
  /// The fraction of the run at which scoring starts.
  double score_from = 0;
  Training training = {};
};

/// What tells one run of a batch from another.
struct Run {
  Index trial = 0;
  double step = 0;
};

/// Streams a batch of runs through the closed loop, a chunk at a time.
/// A run that diverges is measured up to that frame, and the others go on.
class Simulation {
 public:
  /// One run's progress, and its latest chunk.
  struct Track {
    Meter meter;
    DivergenceWatch watch;
    bool diverged = false;
    Response response;
    /// How many frames of the latest chunk came before any divergence.
    Index sound = 0;
  };

  /// `setup` must outlive the simulation.
  Simulation(const Setup& setup, const std::vector<Run>& runs);

  /// Whether the signal has ended, or every run has diverged.
  bool done() const;
  void advance();

  Index position() const { return position_; }
  const MeterLayout& layout() const { return layout_; }
  const Track& track(Index run) const { return tracks_[run]; }
  const Chunk& chunk(Index run) const { return chunks_[run]; }
  const Engine& engine() const { return *engine_; }
  /// The time spent in the closed loop.
  double seconds() const { return seconds_; }

 private:
  void train(const std::vector<Run>& runs);
  /// Reads the next chunks, and returns them as the engine takes them.
  std::span<const Chunk> read(Index count);

  const Setup& setup_;
  MeterLayout layout_;
  std::unique_ptr<Engine> engine_;
  std::vector<ChunkStream> streams_;
  std::vector<Chunk> chunks_;
  std::vector<Chunk> extended_;  // the same with the engine's look-ahead
  std::vector<Track> tracks_;
  Index position_ = 0;
  double seconds_ = 0;
};

}  // namespace antiphase
