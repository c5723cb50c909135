#include "echo/path_taps.hpp"

namespace antiphase::echo {

// Averaged over a sample's place in the hop, frame f adds its inverse transform around the delay
// f·hop, faded by the window's autocorrelation.
FirMatrix taps_of(const EchoFilter& filter, const Framing& framing, double alignment) {
  Transform transform(framing);
  const std::span<const float> window = transform.window();
  const Index size = framing.window(), whole = std::lround(alignment);
  std::vector<double> fade(size);
  for (Index lag = 0; lag < size; ++lag)
    fade[lag] = std::inner_product(window.begin() + lag, window.end(), window.begin(), 0.0);

  FirMatrix taps(filter.mics(), filter.references(), whole + filter.frames() * framing.hop);
  Spectrum weights(framing.bins());
  for (Index path = 0; path < taps.outputs * taps.inputs; ++path) {
    const Index mic = path / taps.inputs, reference = path % taps.inputs;
    for (Index frame = 0; frame < filter.frames(); ++frame) {
      filter.get(mic, reference, frame, weights);
      transform.delay(weights, static_cast<float>(alignment - static_cast<double>(whole)));
      const std::span<const float> response = transform.invert(weights);
      const Index centre = whole + frame * framing.hop;
      for (Index lag = std::max(1 - size, -centre); lag < std::min(size, taps.taps - centre); ++lag)
        taps(mic, reference, centre + lag) +=
            fade[std::abs(lag)] * Transform::at_lag(response, lag);
    }
  }
  return taps;
}

}  // namespace antiphase::echo
