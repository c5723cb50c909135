#pragma once

#include <string>
#include <vector>

#include "antiphase/core/options.hpp"
#include "plant/scene.hpp"

/// The experiment of Malathi and Karthikeyan: a breathing signal under an echo. The paper leaves
/// its signals open; docs/echo-cancellation.md gives the ones used here.
namespace antiphase {

inline constexpr double kBreathingRate = 25;
inline constexpr Index kBreathingFrames = 1975;

/// A synthetic echo path's entry in the registry.
struct EchoType {
  ComponentInfo info;
  Signal (*of)(const Signal& reference);
};

const std::vector<EchoType>& echo_types();

Source synthetic_breathing(double rate, Index frames, Index seed);

/// The first `frames` of the one channel of `clean`, with an echo of white noise
/// 10 dB above it and sensor noise 40 dB below it.
SceneOpener with_synthetic_echo(const Source& clean, bool remove_mean, const EchoType& echo,
                                Index frames, Index seed);

}  // namespace antiphase
