#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace antiphase {

using Index = std::int64_t;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// Σx².
double energy(std::span<const double> values);

/// 10·log₁₀(top / bottom), always finite: it stops at ±300 dB, and 0/0 is 0 dB.
double decibels(double top, double bottom);

/// A weighted energy that also changes with the values' signs and order: a checksum that
/// survives rounding.
double signature(std::span<const double> values);

/// A row-major array of any rank, as files hold them.
struct Array {
  std::vector<Index> shape;
  std::vector<double> values;

  static Array scalar(Index value) { return {{}, {static_cast<double>(value)}}; }
};

/// Samples as [time, channel].
struct Signal {
  Index frames = 0;
  Index channels = 0;
  std::vector<double> values;

  Signal() = default;
  Signal(Index frames, Index channels)
      : frames(frames), channels(channels), values(frames * channels) {}

  double& operator()(Index time, Index channel) { return values[time * channels + channel]; }
  double operator()(Index time, Index channel) const { return values[time * channels + channel]; }
  double* row(Index time) { return values.data() + time * channels; }
  const double* row(Index time) const { return values.data() + time * channels; }

  /// `count` frames from `start`. Frames outside the signal are zero.
  Signal slice(Index start, Index count) const;
  /// The given channels, in the given order.
  Signal select(std::span<const Index> picked) const;
  /// These channels, and then those of `other`.
  Signal beside(const Signal& other) const;
  Array array() const { return {{frames, channels}, values}; }
  void append(const Signal& more);
  /// Appends `more` and drops as many frames from the start.
  void push(const Signal& more);
};

/// A matrix of FIR filters as [output, input, tap]; tap 0 meets the newest sample.
/// Paths are [mic, source, tap], and control weights are [source, reference, tap].
struct FirMatrix {
  Index outputs = 0;
  Index inputs = 0;
  Index taps = 0;
  std::vector<double> values;

  FirMatrix() = default;
  FirMatrix(Index outputs, Index inputs, Index taps)
      : outputs(outputs), inputs(inputs), taps(taps), values(outputs * inputs * taps) {}
  static FirMatrix identity(Index channels);

  double& operator()(Index output, Index input, Index tap) {
    return values[(output * inputs + input) * taps + tap];
  }
  double operator()(Index output, Index input, Index tap) const {
    return values[(output * inputs + input) * taps + tap];
  }
  std::span<const double> filter(Index output, Index input) const {
    return std::span(values).subspan((output * inputs + input) * taps, taps);
  }
  Array array() const { return {{outputs, inputs, taps}, values}; }

  bool operator==(const FirMatrix&) const = default;

  bool is_identity() const { return *this == identity(outputs); }
  /// `count` taps of every filter from `first`. Taps outside them are zero.
  FirMatrix tap_range(Index first, Index count) const;
};

}  // namespace antiphase
