#pragma once

#include <cmath>
#include <numbers>

#include "dsp/fft.hpp"

namespace antiphase::echo {

/// The sizes of the canceller's short-time Fourier transform, whose frames overlap by three
/// quarters. A window that is no power of two is padded with zeros.
struct Framing {
  static constexpr Index kOverlap = 4;
  /// A frame leaks into its neighbours, so the filter starts this many frames before the echo.
  static constexpr Index kLeadFrames = 2;
  double rate;
  Index hop;

  Index window() const { return kOverlap * hop; }
  Index bins() const { return kernel::fft_bins(window() / 2); }
  /// A bin's frequency in radians a sample. The bins lie halfway between those of a plain DFT.
  double frequency(Index bin) const {
    return std::numbers::pi * (static_cast<double>(bin) + 0.5) / static_cast<double>(bins());
  }
  double bins_per_hertz() const { return 2 * static_cast<double>(bins()) / rate; }
  double hop_seconds() const { return static_cast<double>(hop) / rate; }
  Index frames_in(double seconds) const { return std::lround(seconds / hop_seconds()); }
  /// The share that an average with this time constant keeps from one frame to the next.
  float memory(double seconds) const {
    return static_cast<float>(std::exp(-hop_seconds() / seconds));
  }
};

}  // namespace antiphase::echo
