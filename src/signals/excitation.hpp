#pragma once

#include "core/source.hpp"

namespace antiphase {

/// What to play through the loudspeakers to measure their paths, with peaks of at most one half.
/// Noise is white and independent, on all sources at once. A sweep is exponential, on one source
/// after another, and the last fifth of each turn is silent. Every source has two turns if each can
/// last 0.6 s.
Source excitation(bool sweep, Index sources, double rate, Index frames, Index seed);

}  // namespace antiphase
