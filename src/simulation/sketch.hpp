#pragma once

#include <vector>

#include "loop/processor.hpp"

namespace antiphase {

/// Enough of one run's signals to draw them, in memory that does not grow with its length.
struct Sketch {
  /// Frames in one row of `envelope`.
  Index width = 1;
  Index frames = 0;
  /// At the first microphone: the least and the greatest d, then the same of e.
  Signal envelope;
  /// The last stretch of d and e, for their spectra.
  Signal disturbance, error;

  /// Adds the first `count` frames of a chunk of `scene`.
  void add(const Scene& scene, const Chunk& chunk, const Response& response, Index count);
};

}  // namespace antiphase
