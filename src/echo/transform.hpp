#pragma once

#include <span>

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// A Hann short-time Fourier transform, one frame at a time. The window has unit energy, so white
/// noise has the same power in a bin as in time.
class Transform {
 public:
  explicit Transform(const Framing& framing);

  /// The spectrum of one window of samples.
  void analyze(const float* samples, Spectrum& spectrum);
  /// Adds the frame's share of the signal, times `gain`, to one window of samples.
  void synthesize(const Spectrum& spectrum, float gain, float* samples);
  /// Delays a frame by at most half a sample either way.
  void delay(Spectrum& spectrum, float samples) const;
  /// The inverse transform with no window, valid until the next call. It has 2·bins samples, and
  /// continues on both sides with its sign changed; `at_lag` reads it so.
  std::span<const float> invert(const Spectrum& spectrum);
  static float at_lag(std::span<const float> inverse, Index lag) {
    return lag < 0 ? -inverse[lag + std::ssize(inverse)] : inverse[lag];
  }

  std::span<const float> window() const { return window_; }
  /// Of each bin, in radians a sample.
  std::span<const float> frequencies() const { return frequencies_; }

 private:
  Index hop_;
  kernel::Fft<float> fft_;
  Floats window_, frequencies_;
  // Where `fft_` keeps each bin, and −1 if it keeps the conjugate.
  std::vector<std::int32_t> places_;
  Floats signs_;
  Floats padded_, unsorted_, inverse_;
};

}  // namespace antiphase::echo
