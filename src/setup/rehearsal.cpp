#include "setup/rehearsal.hpp"

#include <algorithm>
#include <cmath>

#include "dsp/convolver.hpp"
#include "dsp/denormals.hpp"
#include "dsp/random.hpp"
#include "dsp/weighting.hpp"
#include "plant/wiener.hpp"
#include "processors/path_modeller.hpp"
#include "signals/survey.hpp"

namespace antiphase {
namespace {

// What the microphones hear with control off, while the loudspeakers play only the probe.
Response play_probe(Plant& plant, const Signal& probe, const Chunk& chunk) {
  Response response{chunk.disturbance, probe};
  plant.respond(probe.row(0), response.error.row(0), probe.frames);
  return response;
}

// The first frames of the scene, repeated if it has too few.
Chunk opening_of(const Scene& scene, Index frames) {
  const Chunk once = scene.open(0)(std::min(frames, scene.frames));
  Chunk repeated = once;
  while (repeated.reference.frames < frames) repeated.append(once);
  return repeated.slice(0, frames);
}

WienerFit fit_filter(const Signal& input, const Signal& output, Index taps, double ridge) {
  const Scene direct{.frames = input.frames,
                     .references = input.channels,
                     .secondary = FirMatrix::identity(output.channels),
                     .open = side_by_side(source_of("", input, 0), source_of("", output, 0))};
  return fit_wiener(direct, taps, ridge);
}

// The part of the disturbance that the references predict. A rough fit is enough, so its ridge is
// large.
Signal predicted_noise(const Chunk& chunk, Index taps) {
  const FirMatrix primary = fit_filter(chunk.reference, chunk.disturbance, taps, 1e-2).weights;
  Signal predicted = chunk.disturbance;
  kernel::Convolver<double>(primary, taps)
      .process(chunk.reference.row(0), predicted.frames, predicted.row(0));
  return predicted;
}

// Mean powers at a microphone.
struct Hearing {
  double probe, background;
};

// Parts the errors into what a least-squares filter of the probe explains, and the rest.
Hearing listen(const Signal& probe, const Signal& errors, Index path_taps) {
  const WienerFit fit = fit_filter(probe, errors, path_taps, 1e-6);
  // Each weight also explains one frame's worth of the background, by chance.
  const double background = fit.error / static_cast<double>(errors.channels) /
                            static_cast<double>(probe.frames - probe.channels * path_taps);
  return {fit.disturbance / static_cast<double>(errors.values.size()) - background, background};
}

// The RMS at a microphone for a probe of RMS one at every source. The probe starts far too faint
// and rises until it is 6 dB below the noise that the references do not predict. So the last
// measurement is the same whatever the gain of the paths, and too quiet to saturate a loudspeaker.
double measure_path_gain(const Setup& setup) {
  constexpr double kFirstLevel = 1e-6, kMostRise = 10, kWantedPower = 0.25, kTolerance = 0.01;
  constexpr double kLeastBackground = 1e-3;  // as a share of the disturbance's power
  constexpr Index kFramesForEachTap = 32, kLeastFrames = 16384, kMostBursts = 40;
  const Modelling& modelling = *setup.filter.modelling;
  const Index sources = setup.filter.sources();
  const double disturbance = setup.filter.levels.disturbance;
  const Chunk burst = opening_of(
      setup.scene, std::max(kLeastFrames, kFramesForEachTap * sources * modelling.path_taps));
  const Signal predicted = predicted_noise(burst, modelling.filter.taps);

  double level = kFirstLevel * disturbance;
  for (Index count = 0; count < kMostBursts; ++count) {
    const Signal probe = Random(modelling.seed, 0, Purpose::kExcitation)
                             .noise(burst.reference.frames, sources, level);
    Plant plant(setup.scene, probe.frames, true);
    Signal errors = play_probe(plant, probe, burst).error;
    std::ranges::transform(errors.values, predicted.values, errors.row(0), std::minus());
    const Hearing heard = listen(probe, errors, modelling.path_taps);
    const double wanted =
        kWantedPower * std::max(heard.background, kLeastBackground * disturbance * disturbance);
    const double rise = heard.probe > 0 ? std::sqrt(wanted / heard.probe) : kMostRise;
    if (std::abs(rise - 1) < kTolerance) return std::sqrt(heard.probe) / level;
    level *= std::min(rise, kMostRise);
  }
  refuse(
      "The microphones cannot hear the probe of --online-modelling at any level. Check that Ŝ has "
      "enough taps to reach past the secondary paths' delay, and that the loudspeakers do not "
      "saturate too early.");
}

// What the run's own modeller will have learnt by the time that control starts.
FirMatrix learn_while_waiting(const Modelling& modelling, const Setup& setup) {
  PathModeller modeller(modelling, setup.filter.sources(), {.float64 = setup.backend.float64});
  Plant plant(setup.scene, modeller.chunk_length(), true);
  const ChunkStream read = setup.scene.open(0);
  for (Index left = setup.scene.frames; left > 0 && !modeller.ready();
       left -= modeller.chunk_length()) {
    const Chunk chunk = read(std::min(left, modeller.chunk_length()));
    modeller.learn(chunk.reference,
                   play_probe(plant, modeller.probe(chunk.reference.frames), chunk));
  }
  return modeller.estimate().paths;
}

}  // namespace

void rehearse_modelling(double probe_db, Setup& setup) {
  const kernel::FlushDenormals flush;

  FilterSpec& filter = setup.filter;
  Modelling modelling = *filter.modelling;
  modelling.probe =
      filter.levels.disturbance / measure_path_gain(setup) * std::pow(10, probe_db / 20);
  modelling.filter.levels = filter.levels;
  modelling.filter.levels.output = filter.levels.disturbance;
  modelling.rehearsed_estimate = learn_while_waiting(modelling, setup);

  filter.estimate = modelling.rehearsed_estimate;
  if (filter.weighting) filter.estimate = in_series(filter.estimate, *filter.weighting);
  filter.levels = survey(setup.scene, filter.estimate, filter.taps).levels;
  filter.modelling = std::make_shared<const Modelling>(std::move(modelling));
}

}  // namespace antiphase
