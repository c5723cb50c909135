#pragma once

#include <cmath>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// The sizes of a short-time Fourier transform whose frames overlap by three quarters.
struct Subbands {
  static constexpr Index kOverlap = 4;
  Index hop = 128;

  /// A hop of about 8 ms.
  static Subbands for_rate(double rate) {
    return {round_up(std::max<Index>(1, std::lround(rate / 125)), 8)};
  }

  Index window() const { return kOverlap * hop; }
  Index bins() const { return window() / 2 + 1; }
  /// How far past a sample the transform must see to rebuild it.
  Index look_ahead() const { return window() - hop; }
  /// Frames of the filter that come before the echo's first arrival. A frame leaks into its
  /// neighbours, so a subband filter needs taps on both sides.
  static Index lead(Index frames) { return std::min<Index>(2, frames / 4); }
};

}  // namespace antiphase
