#pragma once

#include <vector>

#include "antiphase/core/energies.hpp"
#include "loop/processor.hpp"

namespace antiphase {

/// `score_from` is a fraction of the run.
MeterLayout meter_layout(const Scene& scene, double score_from);

/// The measurements of one run, in memory that does not grow with its length.
struct Meter {
  Index frames = 0;
  Energies whole, scored, last;
  /// Σy²
  double effort = 0;
  std::vector<Energies> curve;
  /// [segment][mic]
  std::vector<Energies> segments;

  /// Adds the first `count` frames of a chunk.
  void add(const MeterLayout& layout, const Chunk& chunk, const Response& response, Index count);
};

}  // namespace antiphase
