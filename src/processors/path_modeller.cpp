#include "processors/path_modeller.hpp"

#include <algorithm>
#include <cmath>

#include "dsp/random.hpp"

namespace antiphase {
namespace {

ClosedLoop loop_of_fit(const FilterSpec& fit, const Backend& backend) {
  const Scene direct{.references = fit.references, .secondary = fit.estimate, .open = {}};
  return make_loop({fit, direct, {Engine::kAutograd, backend.float64, backend.device}},
                   std::array{1.0});
}

}  // namespace

PathModeller::PathModeller(Modelling modelling, Index sources, const Backend& backend)
    : modelling_(std::move(modelling)),
      fit_(loop_of_fit(modelling_.filter, backend)),
      estimate_{FirMatrix(modelling_.filter.mics(), sources, modelling_.path_taps)} {}

Signal PathModeller::probe(Index frames) const {
  return Random(modelling_.seed, time_ / chunk_length(), Purpose::kProbe)
      .noise(frames, estimate_.paths.inputs, modelling_.probe);
}

void PathModeller::learn(const Signal& reference, const Response& response) {
  const Chunk seen{reference.beside(response.output), response.error, {}};
  fit_.run({&seen, 1});
  time_ += reference.frames;
  read_estimate();
}

// The fit's taps from the outputs to the errors are −S. They run on past the end of the path, where
// they should be zero. The probe is white, so every tap has about the same variance, and those
// spare taps measure the error of the others.
void PathModeller::read_estimate() {
  const FirMatrix fitted = fit_.model(0).weights;
  FirMatrix& paths = estimate_.paths;
  const Index first_source = fitted.inputs - paths.inputs;
  double spare_energy = 0;
  for (Index m = 0; m < paths.outputs; ++m) {
    for (Index k = 0; k < paths.inputs; ++k) {
      const std::span taps = fitted.filter(m, first_source + k);
      std::ranges::transform(taps.first(paths.taps), &paths(m, k, 0), std::negate());
      spare_energy += energy(taps.subspan(paths.taps));
    }
  }
  const double error_energy = spare_energy * static_cast<double>(paths.taps) /
                              static_cast<double>(fitted.taps - paths.taps);
  const double path_energy = energy(paths.values);
  estimate_.uncertainty = path_energy > 0 ? std::sqrt(error_energy / path_energy) : 0;
}

void PathModeller::load(const Snapshot& snapshot) {
  fit_.load(snapshot);
  time_ = count_in(snapshot.learnt, "frames");
  read_estimate();
}

}  // namespace antiphase
