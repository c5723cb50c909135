#include "simulation/meter.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase {
namespace {

Energies measure(const Chunk& chunk, const Signal& error, Index mic, Index first, Index last) {
  Energies sums{.samples = static_cast<double>(last - first)};
  for (Index t = first; t < last; ++t) {
    const double d = chunk.disturbance(t, mic);
    const double e = error(t, mic);
    const double s = chunk.clean.channels > 0 ? chunk.clean(t, mic) : 0;
    sums.disturbance += d * d;
    sums.error += e * e;
    sums.clean += s * s;
    sums.interference += (d - s) * (d - s);
    sums.residual += (e - s) * (e - s);
  }
  return sums;
}

}  // namespace

Energies& Energies::operator+=(const Energies& other) {
  samples += other.samples;
  disturbance += other.disturbance;
  error += other.error;
  clean += other.clean;
  interference += other.interference;
  residual += other.residual;
  return *this;
}

MeterLayout meter_layout(const Scene& scene, double score_from) {
  const Index second = std::max<Index>(1, std::llround(scene.rate));
  return {.frames = scene.frames,
          .mics = scene.mics(),
          .point = std::max<Index>(8, ceil_div(scene.frames, 250)),
          .segment = second * ceil_div(scene.frames, 3600 * second),
          .scored_from = std::min<Index>(
              scene.frames - 1, std::llround(score_from * static_cast<double>(scene.frames))),
          .last_from = scene.frames - std::min(second, ceil_div(scene.frames, 4))};
}

void Meter::add(const MeterLayout& layout, const Chunk& chunk, const Response& response,
                Index count) {
  effort += energy(std::span(response.output.values).first(count * response.output.channels));
  const Index start = frames;
  while (frames < start + count) {
    const Index point = frames / layout.point;
    const Index segment = frames / layout.segment;
    Index end = start + count;
    for (const Index edge : {(point + 1) * layout.point, (segment + 1) * layout.segment,
                             layout.scored_from, layout.last_from}) {
      if (edge > frames) end = std::min(end, edge);
    }
    curve.resize(point + 1);
    segments.resize((segment + 1) * layout.mics);
    for (Index mic = 0; mic < layout.mics; ++mic) {
      const Energies sums = measure(chunk, response.error, mic, frames - start, end - start);
      whole += sums;
      curve[point] += sums;
      segments[segment * layout.mics + mic] += sums;
      if (frames >= layout.scored_from) scored += sums;
      if (frames >= layout.last_from) last += sums;
    }
    frames = end;
  }
}

}  // namespace antiphase
