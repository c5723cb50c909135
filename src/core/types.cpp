#include "antiphase/core/types.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace antiphase {

double energy(std::span<const double> values) {
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

double decibels(double top, double bottom) {
  return top == bottom ? 0 : std::clamp(10 * std::log10(top / bottom), -300.0, 300.0);
}

double signature(std::span<const double> values) {
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i)
    sum += static_cast<double>(1 + i % 8) * values[i] * values[i] * (values[i] < 0 ? 2 : 1);
  return sum;
}

Signal Signal::slice(Index start, Index count) const {
  Signal part(count, channels);
  const Index first = std::max<Index>(start, 0);
  const Index last = std::min(start + count, frames);
  if (first < last) std::copy(row(first), row(last), part.row(first - start));
  return part;
}

Signal Signal::select(std::span<const Index> picked) const {
  Signal part(frames, std::ssize(picked));
  for (Index time = 0; time < frames; ++time) {
    for (Index channel = 0; channel < part.channels; ++channel) {
      part(time, channel) = (*this)(time, picked[channel]);
    }
  }
  return part;
}

Signal Signal::beside(const Signal& other) const {
  Signal both(frames, channels + other.channels);
  for (Index time = 0; time < frames; ++time)
    std::copy_n(other.row(time), other.channels, std::copy_n(row(time), channels, both.row(time)));
  return both;
}

void Signal::append(const Signal& more) {
  channels = more.channels;
  frames += more.frames;
  values.insert(values.end(), more.values.begin(), more.values.end());
}

void Signal::push(const Signal& more) {
  const Index kept = std::max<Index>(frames - more.frames, 0);
  std::copy(row(frames - kept), row(frames), row(0));
  std::copy(more.row(more.frames - (frames - kept)), more.row(more.frames), row(kept));
}

FirMatrix FirMatrix::identity(Index channels) {
  FirMatrix matrix(channels, channels, 1);
  for (Index channel = 0; channel < channels; ++channel) matrix(channel, channel, 0) = 1;
  return matrix;
}

FirMatrix FirMatrix::tap_range(Index first, Index count) const {
  FirMatrix part(outputs, inputs, count);
  const Index skipped = std::max<Index>(-first, 0);
  const Index kept = std::min(count, taps - first) - skipped;
  for (Index filter = 0; kept > 0 && filter < outputs * inputs; ++filter) {
    std::copy_n(&values[filter * taps + first + skipped], kept,
                &part.values[filter * count + skipped]);
  }
  return part;
}

}  // namespace antiphase
