#pragma once

#include <vector>

#include "processors/implementation.hpp"
#include "simulation/divergence.hpp"
#include "simulation/meter.hpp"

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

  Task task() const { return {filter, scene, backend}; }
};

/// What tells one run of a batch from another.
struct Run {
  Index trial = 0;
  double step = 0;
};

/// What has been measured of one run.
struct Track {
  Meter meter;
  DivergenceWatch watch;
  bool diverged = false;
};

/// How far a simulation has come.
struct Progress {
  /// Finished epochs, and frames into the current pass.
  Index epoch = 0;
  Index position = 0;
  /// The time spent in the closed loop.
  double seconds = 0;
  std::vector<Track> tracks;
};

/// Streams a batch of runs through the closed loop, a chunk at a time: first any epochs, and then
/// the run proper, which is measured. A run that diverges is measured up to that frame.
class Simulation {
 public:
  /// `setup` must outlive the simulation.
  Simulation(const Setup& setup, std::vector<Run> runs);

  /// Whether the signal has ended, or every run has diverged.
  bool done() const;
  void advance();

  /// Whether a simulation resumed from here would give the same numbers, bit for bit.
  bool can_save() const {
    return progress_.position % (loop_->pace().chunk * loop_->pace().chunks_between_saves) == 0;
  }
  /// Goes on from what `progress` and the loop's `save` gave.
  void resume(const Progress& progress, const Snapshot& snapshot);

  const Progress& progress() const { return progress_; }
  double fraction_done() const;
  const MeterLayout& layout() const { return layout_; }
  const ClosedLoop& loop() const { return *loop_; }
  /// The step of each run.
  std::vector<double> steps() const;
  const Track& track(Index run) const { return progress_.tracks[run]; }

  /// The latest chunk, and how many of its frames were measured: none in an epoch, or after a
  /// divergence.
  const Chunk& chunk(Index run) const { return chunks_[run]; }
  const Response& response(Index run) const { return responses_[run]; }
  Index measured(Index run) const { return measured_[run]; }

 private:
  bool training() const { return progress_.epoch < setup_.training.epochs; }
  void open_streams();
  std::vector<Chunk> next_chunks(Index count);
  /// Reads the next chunks, and returns them as the loop takes them.
  std::span<const Chunk> read(Index count);
  void measure();
  void end_epochs(Index count);

  const Setup& setup_;
  std::vector<Run> runs_;
  MeterLayout layout_;
  std::optional<ClosedLoop> loop_;
  Progress progress_;
  /// Runs with the same signals share the stream of the first of them, whose index they hold.
  std::vector<std::pair<ChunkStream, Index>> streams_;
  std::vector<Chunk> chunks_;
  std::vector<Chunk> extended_;  // the same with the processor's look-ahead
  std::vector<Response> responses_;
  std::vector<Index> measured_;
};

}  // namespace antiphase
