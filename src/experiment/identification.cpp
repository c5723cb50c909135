#include "antiphase/experiment/identification.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "antiphase/core/error.hpp"
#include "antiphase/core/limits.hpp"
#include "antiphase/core/text.hpp"
#include "antiphase/kernel/convolver.hpp"
#include "antiphase/sim/meter.hpp"
#include "antiphase/sim/sizing.hpp"
#include "antiphase/sim/wiener.hpp"

namespace antiphase {
namespace {

constexpr Index kChunk = 4096;

// Half a second, if the recording has eight samples for each unknown of a microphone.
Index longest_taps(const Scene& scene) {
  return std::max<Index>(1, std::min({std::max<Index>(std::llround(scene.rate / 2), 256),
                                      limits::kTaps, scene.frames / (8 * scene.references)}));
}

// Σ uᵢ·uⱼ as [i, j].
Signal input_products(const Scene& scene) {
  Signal products(scene.references, scene.references);
  const ChunkStream read = scene.open(0);
  for (Index start = 0; start < scene.frames; start += kChunk) {
    const Signal u = read(std::min(kChunk, scene.frames - start)).reference;
    for (Index t = 0; t < u.frames; ++t) {
      for (Index i = 0; i < u.channels; ++i) {
        for (Index j = 0; j <= i; ++j) products(i, j) += u(t, i) * u(t, j);
      }
    }
  }
  return products;
}

void require_distinct_sources(const std::string& name, const Scene& scene) {
  const Signal products = input_products(scene);
  for (Index i = 0; i < scene.references; ++i) {
    if (products(i, i) == 0)
      refuse(
          "Channel {0} of {1} is silent, so its paths cannot be measured. Pick the others, as in "
          "'{1}:1'.",
          i + 1, name);
    for (Index j = 0; j < i; ++j) {
      if (products(i, j) * products(i, j) < 0.98 * products(i, i) * products(j, j)) continue;
      refuse(
          "Channels {} and {} of {} play the same signal, so their paths cannot be told apart. Use "
          "--write-excitation.",
          j + 1, i + 1, name);
    }
  }
}

// A tap is worth fitting if it holds more than twice the noise of one, which the last quarter
// shows.
Index useful_taps(const FirMatrix& paths) {
  std::vector<double> energies(paths.taps);
  for (Index i = 0; i < std::ssize(paths.values); ++i)
    energies[i % paths.taps] += paths.values[i] * paths.values[i];
  const std::span last = std::span(energies).last(ceil_div(paths.taps, 4));
  const double noise =
      std::max(std::reduce(last.begin(), last.end()) / static_cast<double>(last.size()),
               1e-9 * std::ranges::max(energies));
  for (double& gain : energies) gain -= 2 * noise;
  std::partial_sum(energies.begin(), energies.end(), energies.begin());
  const Index taps = std::ranges::max_element(energies) - energies.begin() + 1;
  return std::min(paths.taps, round_up(taps + taps / 8, 16));
}

Identification with_residuals(const Scene& scene, const FirMatrix& paths) {
  kernel::Convolver<double> model(paths, std::min(paths.taps, kChunk));
  std::vector<Energies> mics(paths.outputs);
  const ChunkStream read = scene.open(0);
  for (Index start = 0; start < scene.frames; start += kChunk) {
    const Chunk chunk = read(std::min(kChunk, scene.frames - start));
    Signal fitted = chunk.disturbance;
    model.process(chunk.reference.row(0), fitted.frames, fitted.row(0));
    for (size_t i = 0; i < fitted.values.size(); ++i) {
      const double heard = chunk.disturbance.values[i], left = heard - fitted.values[i];
      mics[i % mics.size()] += {.disturbance = heard * heard, .error = left * left};
    }
  }
  Identification found{paths, {}};
  Energies all;
  for (const Energies& mic : mics) {
    found.residual_db.push_back(decibels(mic.error, mic.disturbance));
    all += mic;
  }
  found.whole_residual_db = decibels(all.error, all.disturbance);
  return found;
}

}  // namespace

Inputs load_identification(const IdentifyRequest& request) {
  const io::SignalFile input = io::open_signal(request.input),
                       output = io::open_signal(request.output);
  for (const Source* source : {&input.source, &output.source}) {
    if (!request.rate && source->rate == 0) refuse_unknown_rate(source->name);
  }
  Inputs inputs;
  Scene& scene = inputs.scene;
  scene.rate = request.rate.value_or(std::min(input.source.rate, output.source.rate));
  const Source played = inputs.add_signal("input", input),
               heard = inputs.add_signal("output", output);
  inputs.set_length({played, heard}, {});
  scene.open = side_by_side(played, heard);
  scene.references = played.channels;
  scene.secondary = FirMatrix::identity(heard.channels);

  FilterSpec sizes;
  sizes.references = scene.references;
  sizes.estimate = scene.secondary;
  sizes.taps = request.taps.value_or(longest_taps(scene));
  if (2 * sizes.taps * scene.references > scene.frames) {
    refuse("{} samples are too few for {} of {} each. Record for longer, or use fewer --taps.",
           scene.frames, counted(scene.references, "source"), counted(sizes.taps, "tap"));
  }
  if (curvature_bytes(sizes, 1) > limits::kRunBytes)
    refuse(
        "The fit would pass the limit of {:.0f} GB. Use fewer --taps, or a few channels at a time.",
        limits::kRunBytes / 1e9);
  require_distinct_sources(played.name, scene);
  return inputs;
}

// The first fit gives the length and the noise. The second has the ridge that suits that noise: a
// prior that keeps bands which the excitation misses near zero.
Identification identify(const Scene& scene, std::optional<Index> taps) {
  const WienerFit rough = fit_wiener(scene, taps.value_or(longest_taps(scene)), 1e-4);
  if (rough.disturbance == 0) refuse("The microphones heard nothing at all. Check --output.");
  const Index length = taps.value_or(useful_taps(rough.weights));
  const double unknowns =
      static_cast<double>(length * scene.references) / static_cast<double>(scene.frames);
  const double ridge =
      unknowns * rough.error / std::max(rough.disturbance - rough.error, 1e-3 * rough.disturbance);
  return with_residuals(scene, fit_wiener(scene, length, std::max(ridge, 1e-12)).weights);
}

}  // namespace antiphase
