#include "jobs/identify/recording.hpp"

#include <algorithm>
#include <memory>

#include "dsp/convolver.hpp"

namespace antiphase {
namespace {

constexpr Index kChunk = 4096;

}  // namespace

Scene Recording::scene() const {
  return {.rate = played.rate,
          .frames = frames,
          .references = played.channels,
          .secondary = FirMatrix::identity(heard.channels),
          .open = side_by_side(played, heard)};
}

Recording Recording::residual(const FirMatrix& paths) const {
  return {played, sum_of(heard, filtered(played, paths), -1), frames};
}

// The sums are taken about the first frame, so that a large offset does not drown the variance.
Moments Moments::of(const Source& source, Index frames) {
  const std::vector<double> origin = source.open(0)(1).values;
  Moments moments{std::vector<double>(source.channels), std::vector<double>(source.channels)};
  const Stream read = source.open(0);
  for (Index start = 0; start < frames; start += kChunk) {
    const Signal chunk = read(std::min(kChunk, frames - start));
    for (Index t = 0; t < chunk.frames; ++t) {
      for (Index i = 0; i < chunk.channels; ++i) {
        const double value = chunk(t, i) - origin[i];
        moments.mean[i] += value;
        moments.variance[i] += value * value;
      }
    }
  }
  for (Index i = 0; i < source.channels; ++i) {
    const double mean = moments.mean[i] / static_cast<double>(frames);
    moments.variance[i] =
        std::max(0.0, moments.variance[i] / static_cast<double>(frames) - mean * mean);
    moments.mean[i] = origin[i] + mean;
  }
  return moments;
}

Source less_offsets(Source source, const std::vector<double>& offsets) {
  source.open = [open = source.open, offsets](Index trial) -> Stream {
    return [read = open(trial), offsets](Index count) {
      Signal chunk = read(count);
      for (Index t = 0; t < count; ++t) {
        for (Index i = 0; i < chunk.channels; ++i) chunk(t, i) -= offsets[i];
      }
      return chunk;
    };
  };
  return source;
}

Source filtered(Source source, const FirMatrix& filters) {
  source.channels = filters.outputs;
  source.open = [open = source.open, filters](Index trial) -> Stream {
    const auto convolver =
        std::make_shared<kernel::Convolver<double>>(filters, std::min(filters.taps, kChunk));
    return [read = open(trial), convolver, channels = filters.outputs](Index count) {
      Signal output(count, channels);
      convolver->process(read(count).row(0), count, output.row(0));
      return output;
    };
  };
  return source;
}

Source sum_of(Source one, const Source& other, double gain) {
  one.open = [open = one.open, other, gain](Index trial) -> Stream {
    return [read = open(trial), read_other = other.open(trial), gain](Index count) {
      Signal sum = read(count);
      const Signal added = read_other(count);
      for (size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += gain * added.values[i];
      return sum;
    };
  };
  return one;
}

void for_each_chunk(const Recording& recording, Index length,
                    const std::function<void(Chunk&, Index start)>& use) {
  const ChunkStream read = recording.scene().open(0);
  for (Index start = 0; start < recording.frames; start += length) {
    Chunk chunk = read(std::min(length, recording.frames - start));
    use(chunk, start);
  }
}

}  // namespace antiphase
