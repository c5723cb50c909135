#pragma once

#include <vector>

#include "core/source.hpp"

/// The constant part of a recording: a converter's mid-scale, gravity, or a sensor's bias.
namespace antiphase {

/// The mean of one channel over the frames from `first` up to `end`.
struct Offset {
  Index channel = 0, first = 0, end = 0;
  double level = 0;
};

struct Offsets {
  /// One for each channel that is not silent, and one more for each step in a channel's level.
  /// Zeros that pad a channel at either end belong to none of them.
  std::vector<Offset> means;
  /// The largest mean that chance does not explain, over the RMS of what varies in its channel.
  /// It is zero if chance explains them all, and infinite for a constant channel.
  double strength = 0;
};

/// Measures the first `frames` frames. A mean that reaches the last of them is taken to hold until
/// the source ends.
Offsets find_offsets(const Source& source, Index frames);

Source without_offsets(Source source, const std::vector<Offset>& offsets);

}  // namespace antiphase
