#pragma once

#include <functional>
#include <string>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Gives the next `count` frames of a signal, and zeros after its end.
using Stream = std::function<Signal(Index count)>;

/// A signal that can be streamed from its start any number of times.
struct Source {
  std::string name;
  Index frames = 0;
  Index channels = 0;
  /// Hertz, or 0 if the file stores none.
  double rate = 0;
  /// Recordings give every trial the same stream; generated signals differ by trial.
  std::function<Stream(Index trial)> open;
};

/// A source over a signal in memory.
Source source_of(std::string name, Signal signal, double rate);

/// The given channels of `source`. A channel may be given more than once.
Source select_channels(Source source, const std::vector<Index>& channels);

}  // namespace antiphase
