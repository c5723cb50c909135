#include "signals/signal_effects.hpp"

#include <algorithm>
#include <utility>

#include "dsp/random.hpp"

namespace antiphase {
namespace {

// Multiplies each run of `length` values by the next gain, and starts over after the last gain.
void multiply_runs(std::vector<double>& values, Index length, const std::vector<double>& gains) {
  for (auto value = values.begin(); value != values.end() && !gains.empty();) {
    for (const double gain : gains) {
      for (Index i = 0; i < length; ++i) *value++ *= gain;
    }
  }
}

}  // namespace

Source followed_by(Source first, Index frames, const Source& second) {
  first.frames = frames + second.frames;
  first.open = [a = std::move(first.open), b = second.open, frames](Index trial) -> Stream {
    return [early = a(trial), late = b(trial), left = frames](Index count) mutable {
      const Index taken = std::min(left, count);
      left -= taken;
      Signal signal = taken > 0 ? early(taken) : Signal();
      if (taken < count) signal.append(late(count - taken));
      return signal;
    };
  };
  return first;
}

SceneOpener switched(const SceneOpener& before, const SceneOpener& after, Index at) {
  return [=](Index trial) -> ChunkStream {
    return [early = before(trial), late = after(trial), left = at](Index count) mutable {
      Chunk chunk = late(count);
      const Index taken = std::min(left, count);
      left -= taken;
      if (taken > 0) std::ranges::copy(early(taken).disturbance.values, chunk.disturbance.row(0));
      return chunk;
    };
  };
}

SceneOpener with_sensor_noise(const SceneOpener& open, const std::vector<double>& references,
                              const std::vector<double>& mics, Index seed) {
  const auto add = [](Random& random, const std::vector<double>& levels, Signal& signal) {
    for (size_t i = 0; !levels.empty() && i < signal.values.size(); ++i)
      signal.values[i] += levels[i % levels.size()] * random.normal();
  };
  return [=](Index trial) -> ChunkStream {
    return [=, read = open(trial), at_references = Random(seed, trial, Purpose::kReferenceNoise),
            at_mics = Random(seed, trial, Purpose::kSensorNoise)](Index count) mutable {
      Chunk chunk = read(count);
      add(at_references, references, chunk.reference);
      add(at_mics, mics, chunk.disturbance);
      return chunk;
    };
  };
}

SceneOpener with_internal_references(const SceneOpener& open, bool keep_others) {
  return [=](Index trial) -> ChunkStream {
    return [keep_others, read = open(trial), last = std::vector<double>()](Index count) mutable {
      Chunk chunk = read(count);
      Signal earlier = chunk.disturbance.slice(-1, count);
      std::ranges::copy(std::exchange(last, chunk.disturbance.slice(count - 1, 1).values),
                        earlier.row(0));
      chunk.reference = keep_others ? chunk.reference.beside(earlier) : earlier;
      return chunk;
    };
  };
}

FirMatrix with_input_gains(FirMatrix filters, const std::vector<double>& gains) {
  multiply_runs(filters.values, filters.taps, gains);
  return filters;
}

FirMatrix with_output_gains(FirMatrix filters, const std::vector<double>& gains) {
  multiply_runs(filters.values, filters.inputs * filters.taps, gains);
  return filters;
}

Scene with_reference_gains(Scene scene, const std::vector<double>& gains) {
  scene.open = [open = std::move(scene.open), gains](Index trial) -> ChunkStream {
    return [read = open(trial), gains](Index count) {
      Chunk chunk = read(count);
      multiply_runs(chunk.reference.values, 1, gains);
      return chunk;
    };
  };
  for (Route& route : scene.returns) {
    route.paths = with_output_gains(route.paths, gains);
    if (route.later) route.later = with_output_gains(*route.later, gains);
  }
  return scene;
}

}  // namespace antiphase
