#include "antiphase/experiment/registry.hpp"
#include "bench.hpp"
#include "dsp/convolver.hpp"
#include "dsp/random.hpp"
#include "setup/filter_choice.hpp"
#include "signals/survey.hpp"

namespace antiphase::bench {

std::string Suite::add(const std::string& name, Timed run) {
  if (std::ranges::count(entries, name, &Entry::name) == 0)
    entries.push_back({name, std::move(run)});
  return name;
}

std::string Shape::name() const {
  return path_taps == 0
             ? fmt::format("N{}", taps)
             : fmt::format("{}x{}x{} N{} L{}", references, sources, mics, taps, path_taps);
}

Problem Problem::with_frames(Index frames) const {
  Problem shorter = *this;
  shorter.setup.scene.frames = frames;
  return shorter;
}

Problem Problem::with(const std::string& part, const std::string& spec) const {
  Problem changed = *this;
  FilterSpec& filter = changed.setup.filter;
  if (part == "model") filter.model = registry::find(registry::models(), part, spec);
  if (part == "loss") filter.loss = registry::find(registry::losses(), part, loss_spec(spec));
  if (part == "optimizer") filter.optimizer = registry::find(registry::optimizers(), part, spec);
  if (part == "regularizer")
    filter.regularizers = {registry::find(registry::regularizers(), part, spec)};
  return changed;
}

Problem white_noise_problem(const Shape& shape, Index frames) {
  Random random(1, 0, Purpose::kNoise);
  Setup setup;
  Scene& scene = setup.scene;
  scene.rate = 16000;
  scene.frames = frames;
  scene.references = shape.references;
  scene.secondary = FirMatrix(shape.mics, shape.sources, shape.path_taps);
  for (double& tap : scene.secondary.values) tap = 0.05 * random.normal();
  const Signal x = random.noise(frames, shape.references, 0.1);
  Signal d = random.noise(frames, shape.mics, 0.1);
  if (shape.path_taps == 0) {
    scene.secondary = FirMatrix::identity(1);
    FirMatrix room(1, 1, shape.taps);
    for (Index l = 0; l < room.taps; ++l)
      room.values[l] = 0.05 * random.normal() *
                       std::exp(-8 * static_cast<double>(l) / static_cast<double>(room.taps));
    kernel::Convolver<double>(room, room.taps).process(x.row(0), frames, d.row(0));
    for (Index t = 0; t < frames; ++t)
      d(t, 0) = t < shape.taps ? 0 : d(t, 0) + 1e-3 * random.normal();
  }
  scene.open = side_by_side(source_of("x", x, scene.rate), source_of("d", d, scene.rate));

  FilterSpec& filter = setup.filter;
  filter.references = shape.references;
  filter.taps = shape.taps;
  filter.rate = scene.rate;
  filter.estimate = scene.secondary;
  filter.levels = survey(excerpt(scene, 0, 16384, 1).scene, filter.estimate, filter.taps).levels;
  return Problem{setup, 1e-6}.with("model", "fir").with("loss", "squared").with("optimizer", "sgd");
}

Measurement run_ours(const Problem& problem, Index runs) {
  Simulation simulation(problem.setup, std::vector<Run>(runs, {0, problem.step}));
  while (!simulation.done()) simulation.advance();
  return {
      simulation.progress().seconds / static_cast<double>(runs * simulation.progress().position),
      simulation.loop().model(0).weights.values};
}

Timed timed(const Problem& problem, Index runs) {
  return [=] { return run_ours(problem, runs).seconds; };
}

std::string difference(const std::vector<double>& ours, const std::vector<double>& theirs) {
  double largest = 0, peak = 0;
  for (size_t i = 0; i < theirs.size(); ++i) {
    largest = std::max(largest, std::abs(ours.at(i) - theirs[i]));
    peak = std::max(peak, std::abs(theirs[i]));
  }
  return fmt::format("{} {:.0e}", largest < 1e-3 * peak ? "same to" : "DIFFERS by", largest / peak);
}

void compare(Suite& suite, const std::string& ours, const Problem& problem,
             const std::string& theirs, const Solver& solver, Index frames, double target) {
  const Problem shorter = problem.with_frames(frames);
  suite.ratios.push_back(
      {suite.add(ours, timed(problem)), suite.add(theirs, [=] { return solver(shorter).seconds; }),
       target, [=] { return difference(run_ours(shorter).values, solver(shorter).values); }});
}

}  // namespace antiphase::bench
