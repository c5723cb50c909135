#include "simulation/sketch.hpp"

#include <algorithm>

namespace antiphase {
namespace {

constexpr Index kEnvelopeRows = 1000;
constexpr Index kLongestTail = 32768;

void keep_tail(Signal& tail, const Signal& more, Index count, Index length) {
  tail.append(more.slice(0, count));
  const Index excess = std::max<Index>(tail.frames - length, 0);
  tail.values.erase(tail.values.begin(), tail.values.begin() + excess * tail.channels);
  tail.frames -= excess;
}

}  // namespace

void Sketch::add(const Scene& scene, const Chunk& chunk, const Response& response, Index count) {
  width = ceil_div(scene.frames, kEnvelopeRows);
  envelope.append(Signal(ceil_div(frames + count, width) - envelope.frames, 4));
  for (Index t = 0; t < count; ++t, ++frames) {
    double* range = envelope.row(frames / width);
    const bool first = frames % width == 0;
    for (const double value : {chunk.disturbance(t, 0), response.error(t, 0)}) {
      range[0] = first ? value : std::min(range[0], value);
      range[1] = first ? value : std::max(range[1], value);
      range += 2;
    }
  }
  const Index length = std::min(kLongestTail, ceil_div(scene.frames, 4));
  keep_tail(disturbance, chunk.disturbance, count, length);
  keep_tail(error, response.error, count, length);
}

}  // namespace antiphase
