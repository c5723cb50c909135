#include "simulation/divergence.hpp"

#include <algorithm>

namespace antiphase {

Index DivergenceWatch::sound_frames(const Signal& disturbances, const Signal& errors) {
  constexpr double kFrameLimit = 1000;
  constexpr double kMeanLimit = 100;
  constexpr double kSmoothing = 1.0 / 4096;
  const auto power = [](const Signal& signal, Index t) {
    double sum = 0;
    for (Index m = 0; m < signal.channels; ++m) sum += signal(t, m) * signal(t, m);
    return sum;
  };
  // The whole chunk counts first: a bang's anti-noise can reach a microphone before the bang does.
  for (Index t = 0; t < disturbances.frames; ++t) {
    const double now = power(disturbances, t);
    disturbance += kSmoothing * (now - disturbance);
    loudest_frame = std::max(loudest_frame, now);
    loudest_mean = std::max(loudest_mean, disturbance);
  }
  for (Index t = 0; t < errors.frames; ++t) {
    const double now = power(errors, t);
    error += kSmoothing * (now - error);
    const bool sound = now <= kFrameLimit * loudest_frame && error <= kMeanLimit * loudest_mean;
    if (!sound) return t;  // NaN fails both comparisons
  }
  return errors.frames;
}

}  // namespace antiphase
