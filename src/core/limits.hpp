#pragma once

#include "antiphase/core/types.hpp"

/// Sizes past which input is refused before anything is allocated. docs/files.md lists them.
namespace antiphase::limits {

inline constexpr Index kChannels = 256;
inline constexpr Index kTaps = Index{1} << 18;
inline constexpr Index kBlock = Index{1} << 16;
inline constexpr Index kWeightingTaps = 8192;
inline constexpr Index kDenominatorTaps = 1024;
inline constexpr Index kRules = 4096;
inline constexpr Index kEpochs = 1'000'000;
inline constexpr Index kTrials = 100'000;
inline constexpr Index kThreads = 1024;
/// Settings to compare in one sweep, and cases times trials.
inline constexpr Index kCases = 10'000;
inline constexpr Index kRuns = 1'000'000;
/// Values in one array or table, which is read whole. Audio is streamed and has no limit.
inline constexpr Index kArrayValues = Index{1} << 28;
/// Working memory of one run.
inline constexpr double kRunBytes = 8e9;
/// Hertz. Oscilloscopes sample this fast.
inline constexpr double kRate = 1e11;
inline constexpr double kSamples = 1e12;
/// Larger samples would overflow float32 when squared and summed.
inline constexpr double kMagnitude = 1e15;

}  // namespace antiphase::limits
