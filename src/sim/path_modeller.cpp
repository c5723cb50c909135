#include "antiphase/sim/path_modeller.hpp"

#include <algorithm>
#include <cmath>

#include "antiphase/sim/random.hpp"

namespace antiphase {
namespace {

constexpr const char* kModellerPrefix = "modeller.";

// Moves the arrays whose names start with `prefix` out of `all`.
NamedArrays take_prefixed(NamedArrays& all, const std::string& prefix) {
  NamedArrays taken;
  std::erase_if(all, [&](const auto& entry) {
    return entry.first.starts_with(prefix) &&
           taken.emplace(entry.first.substr(prefix.size()), entry.second).second;
  });
  return taken;
}

// The checkpoints of 0.2.0 hold the modeller's latest inputs as x and the probe alone, and the
// controller's latest outputs apart. This adds those outputs to the probe.
void add_stored_control(NamedArrays& history) {
  const auto stored = history.extract("control");
  if (!stored) return;
  const Array& control = stored.mapped();
  Array& inputs = history.at(std::string(kModellerPrefix) + "reference");
  const Index sources = control.shape.at(1), channels = inputs.shape.at(2);
  for (Index back = 0; back < std::ssize(control.values); ++back) {
    inputs.values.at(inputs.values.size() - 1 - back / sources * channels - back % sources) +=
        control.values[control.values.size() - 1 - back];
  }
}

}  // namespace

PathModeller::PathModeller(Modelling modelling, Index sources, const Backend& backend)
    : modelling_(std::move(modelling)),
      estimate_{FirMatrix(modelling_.filter.mics(), sources, modelling_.path_taps)} {
  Scene direct;
  direct.secondary = modelling_.filter.estimate;
  fit_ = make_engine(modelling_.filter, direct, std::vector{1.0},
                     {.kernel = false, .float64 = backend.float64, .device = backend.device});
}

Signal PathModeller::probe(Index frames) const {
  return Random(modelling_.seed, time_ / chunk_length(), Purpose::kProbe)
      .noise(frames, estimate_.paths.inputs, modelling_.probe);
}

void PathModeller::learn(const Signal& reference, const Response& response) {
  const Chunk seen{reference.beside(response.output), response.error, {}};
  fit_->process({&seen, 1});
  time_ += reference.frames;
  read_estimate();
}

// The fit's taps from the outputs to the errors are −S. They run on past the end of the path, where
// they should be zero. The probe is white, so every tap has about the same variance, and those
// spare taps measure the error of the others.
void PathModeller::read_estimate() {
  const FirMatrix fitted = fit_->weights(0);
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

void PathModeller::save(Snapshot& snapshot) const {
  const Snapshot own = fit_->snapshot();
  for (const auto& [name, array] : own.learnt) snapshot.learnt[kModellerPrefix + name] = array;
  for (const auto& [name, array] : own.history) snapshot.history[kModellerPrefix + name] = array;
  snapshot.learnt["modeller_archive"] = {{std::ssize(own.optimizer)},
                                         {own.optimizer.begin(), own.optimizer.end()}};
  snapshot.learnt["modelled_frames"] = Array::scalar(time_);
}

void PathModeller::take_state(Snapshot& snapshot) {
  add_stored_control(snapshot.history);
  time_ = count_in(snapshot.learnt, "modelled_frames");
  const std::vector<double> archive = snapshot.learnt.at("modeller_archive").values;
  fit_->restore({take_prefixed(snapshot.learnt, kModellerPrefix),
                 take_prefixed(snapshot.history, kModellerPrefix),
                 {archive.begin(), archive.end()}});
  read_estimate();
}

}  // namespace antiphase
