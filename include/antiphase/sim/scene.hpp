#pragma once

#include <functional>

#include "antiphase/core/source.hpp"

namespace antiphase {

/// A stretch of what the world supplies.
struct Chunk {
  Signal reference;
  /// What the microphones would hear with control off.
  Signal disturbance;
  /// The part of that which should survive. It has no channels if it is unknown.
  Signal clean;

  Chunk slice(Index start, Index count) const;
  void append(const Chunk& more);
};

using ChunkStream = std::function<Chunk(Index count)>;

/// The simulated world: its signals, and the true path from the sources to the microphones.
struct Scene {
  double rate = 0;
  Index frames = 0;
  Index references = 0;
  bool has_clean = false;
  /// Whether trials differ, as they do with generated signals.
  bool random = false;
  /// S as [mic, source, tap].
  FirMatrix secondary;
  std::function<ChunkStream(Index trial)> open;

  Index mics() const { return secondary.outputs; }
};

/// Streams the reference, and its sound through `primary` as the disturbance.
std::function<ChunkStream(Index)> through_primary_path(const Source& reference,
                                                       const FirMatrix& primary);

/// Streams recordings side by side. `clean` may have no channels.
std::function<ChunkStream(Index)> side_by_side(const Source& reference, const Source& disturbance,
                                               const Source& clean = {});

/// `count` frames from `start` of the first `trials` trials, held in memory.
Scene excerpt(const Scene& scene, Index start, Index count, Index trials);

}  // namespace antiphase
