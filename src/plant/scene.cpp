#include "plant/scene.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <ranges>
#include <utility>

#include "dsp/convolver.hpp"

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

Index Scene::path_taps() const {
  Index taps = to_microphones().taps();
  for (const Route& route : returns) taps = std::max(taps, route.taps());
  return taps;
}

std::vector<std::string> Scene::features() const {
  std::vector<std::string> names;
  if (later_secondary) names.emplace_back("a change of the secondary path");
  if (!returns.empty()) names.emplace_back("feedback");
  for (const auto& effect : loudspeaker) names.push_back("the effect " + effect.name());
  return names;
}

Scene Scene::plain() const {
  Scene scene = *this;
  scene.later_secondary.reset();
  scene.loudspeaker.clear();
  scene.returns.clear();
  return scene;
}

SceneOpener through_primary_path(const Source& reference, const FirMatrix& primary,
                                 const std::vector<double>& distortion) {
  return [=](Index trial) -> ChunkStream {
    const auto path =
        std::make_shared<kernel::Convolver<double>>(primary, std::min<Index>(primary.taps, 1024));
    return [read = reference.open(trial), path, distortion, mics = primary.outputs](Index count) {
      Chunk chunk{read(count), Signal(count, mics), {}};
      Signal sound = chunk.reference;
      for (double& x : sound.values) {
        double higher = 0;
        for (const double coefficient : std::views::reverse(distortion))
          higher = higher * x + coefficient;
        x += higher * x * x;
      }
      path->process(sound.row(0), count, chunk.disturbance.row(0));
      // The FFT leaves rounding noise where the path's delay should give silence, and a loss such
      // as |e| would answer it in full.
      const double noise = 1e-14 * std::sqrt(energy(chunk.disturbance.values));
      for (double& value : chunk.disturbance.values) value = std::abs(value) < noise ? 0 : value;
      return chunk;
    };
  };
}

SceneOpener side_by_side(const Source& reference, const Source& disturbance, const Source& clean) {
  return [=](Index trial) -> ChunkStream {
    return [x = reference.open(trial), d = disturbance.open(trial),
            s = clean.open ? clean.open(trial) : Stream()](Index count) {
      return Chunk{x(count), d(count), s ? s(count) : Signal()};
    };
  };
}

Excerpt excerpt(const Scene& scene, Index centre, Index frames, Index trials) {
  const Index count = std::min(frames, scene.frames);
  const Index start = std::clamp<Index>(centre - count / 2, 0, scene.frames - count);
  const auto held = std::make_shared<std::vector<Chunk>>();
  for (Index trial = 0; trial < trials; ++trial) {
    const ChunkStream read = scene.open(trial);
    for (Index skipped = 0; skipped < start; skipped += count)
      read(std::min(count, start - skipped));
    held->push_back(read(count));
  }
  Scene part = scene;
  part.frames = count;
  part.change_at -= start;
  for (Route& route : part.returns) route.change_at -= start;
  part.open = [held](Index trial) -> ChunkStream {
    return [held, trial, position = Index{0}](Index frames) mutable {
      return held->at(trial).slice(std::exchange(position, position + frames), frames);
    };
  };
  return {part, start};
}

}  // namespace antiphase
