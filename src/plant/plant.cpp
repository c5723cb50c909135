#include "plant/plant.hpp"

#include <algorithm>

#include "plant/path_stage.hpp"

namespace antiphase {

std::vector<std::unique_ptr<Stage>> Route::effect_stages(double rate) const {
  std::vector<std::unique_ptr<Stage>> stages;
  stages.reserve(effects.size());
  for (const auto& [type, options] : effects)
    stages.push_back(type->make(options, {paths.inputs, rate}));
  return stages;
}

Plant::Chain::Chain(const Route& route, double rate, Index stride, bool float64)
    : stages(route.effect_stages(rate)),
      channels(route.paths.outputs),
      width(std::max(channels, route.paths.inputs)) {
  if (route.later || !route.paths.is_identity())
    stages.push_back(make_path_stage(route, stride, float64));
}

void Plant::Chain::resize(Index frames) {
  for (std::vector<double>& buffer : buffers) buffer.resize(frames * width);
}

// A closed loop is played a frame at a time.
Plant::Plant(const Scene& scene, Index stride, bool float64)
    : to_microphones_(scene.to_microphones(), scene.rate, scene.returns.empty() ? stride : 1,
                      float64),
      returned_(scene.returns.empty() ? 0 : scene.references) {
  for (const Route& route : scene.returns)
    to_references_.emplace_back(route, scene.rate, 1, float64);
}

void Plant::follow_returns(const double* outputs, Index frames) {
  std::ranges::fill(returned_, 0);
  for (Chain& chain : to_references_) {
    const double* last = chain.process(outputs, frames, time_) + (frames - 1) * chain.channels;
    for (Index j = 0; j < chain.channels; ++j) returned_[j] += last[j];
  }
}

Index Plant::memory() const {
  const auto memory_of = [](const Chain& chain) {
    Index frames = 1;
    for (const auto& stage : chain.stages) frames += stage->memory();
    return frames;
  };
  Index longest = memory_of(to_microphones_);
  for (const Chain& chain : to_references_) longest = std::max(longest, memory_of(chain));
  return longest;
}

void Plant::replay(const Signal& outputs, Index time) {
  const Index frames = std::min(time, outputs.frames);
  time_ = time - frames;
  Signal ignored(frames, to_microphones_.channels);
  if (frames > 0) respond(outputs.row(outputs.frames - frames), ignored.row(0), frames);
}

}  // namespace antiphase
