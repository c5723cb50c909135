#include "signals/synthetic_paths.hpp"

#include "dsp/random.hpp"
#include "dsp/spectrum.hpp"

namespace antiphase {
namespace {

// The band's edges are in hertz at 16 kHz, and scale with the rate.
FirMatrix perturbed_band(Index outputs, Index inputs, Index taps, double low, Purpose purpose) {
  const FirMatrix band = design_filter(taps, [low](double frequency) {
    return frequency * 16000 >= low && frequency * 16000 <= 5000 ? 1 : 0;
  });
  Random random(0, 0, purpose);
  FirMatrix paths(outputs, inputs, taps);
  for (Index i = 0; i < std::ssize(paths.values); ++i) {
    paths.values[i] = band.values[i % taps] + 0.003 * random.normal();
  }
  return paths;
}

}  // namespace

FirMatrix synthetic_primary_paths(Index mics, Index references) {
  return perturbed_band(mics, references, 256, 200, Purpose::kPrimaryPath);
}

FirMatrix synthetic_secondary_paths(Index mics, Index sources) {
  return perturbed_band(mics, sources, 64, 0, Purpose::kSecondaryPath);
}

}  // namespace antiphase
