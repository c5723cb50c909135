#include "antiphase/sim/scene.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "antiphase/kernel/convolver.hpp"

namespace antiphase {

Chunk Chunk::slice(Index start, Index count) const {
  return {reference.slice(start, count), disturbance.slice(start, count),
          clean.slice(start, count)};
}

void Chunk::append(const Chunk& more) {
  reference.append(more.reference);
  disturbance.append(more.disturbance);
  clean.append(more.clean);
}

std::function<ChunkStream(Index)> through_primary_path(const Source& reference,
                                                       const FirMatrix& primary) {
  return [reference, primary](Index trial) -> ChunkStream {
    const auto path =
        std::make_shared<kernel::Convolver<double>>(primary, std::min<Index>(primary.taps, 1024));
    return [read = reference.open(trial), path, mics = primary.outputs](Index count) {
      Chunk chunk{read(count), Signal(count, mics), {}};
      path->process(chunk.reference.row(0), count, chunk.disturbance.row(0));
      // The FFT leaves rounding noise where the path's delay should give silence, and a loss such
      // as |e| would answer it in full.
      const double noise = 1e-14 * std::sqrt(energy(chunk.disturbance.values));
      for (double& value : chunk.disturbance.values) value = std::abs(value) < noise ? 0 : value;
      return chunk;
    };
  };
}

std::function<ChunkStream(Index)> side_by_side(const Source& reference, const Source& disturbance,
                                               const Source& clean) {
  return [=](Index trial) -> ChunkStream {
    return [x = reference.open(trial), d = disturbance.open(trial),
            s = clean.open ? clean.open(trial) : Stream()](Index count) {
      return Chunk{x(count), d(count), s ? s(count) : Signal()};
    };
  };
}

Scene excerpt(const Scene& scene, Index start, Index count, Index trials) {
  const auto held = std::make_shared<std::vector<Chunk>>();
  for (Index trial = 0; trial < trials; ++trial) {
    const ChunkStream read = scene.open(trial);
    for (Index skipped = 0; skipped < start; skipped += count)
      read(std::min(count, start - skipped));
    held->push_back(read(count));
  }
  Scene part = scene;
  part.frames = count;
  part.open = [held](Index trial) -> ChunkStream {
    return [held, trial, position = Index{0}](Index frames) mutable {
      return held->at(trial).slice(std::exchange(position, position + frames), frames);
    };
  };
  return part;
}

}  // namespace antiphase
