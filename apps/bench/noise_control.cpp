#include <fmt/format.h>

#include "antiphase/experiment/registry.hpp"
#include "antiphase/sim/random.hpp"
#include "antiphase/sim/simulation.hpp"
#include "bench.hpp"

namespace antiphase::bench {
namespace {

Timed closed_loop(const Shape& shape, Index samples, bool kernel, bool normalized,
                  Index block = 1) {
  return [=] {
    Setup setup = white_noise_setup(shape, samples);
    setup.backend.kernel = kernel;
    setup.filter.block = block;
    if (normalized) setup.filter.eps = 1;
    return time_closed_loop(setup);
  };
}

std::string add_kernel(Suite& suite, const Shape& shape, Index samples, double target) {
  const std::string size = fmt::format("{}x{}x{} N{} L{}", shape.references, shape.sources,
                                       shape.mics, shape.taps, shape.path_taps);
  suite.entries.push_back(
      {"textbook " + size, [=] { return time_textbook_loop(shape, samples / 32); }});
  for (const bool normalized : {false, true}) {
    const std::string name = (normalized ? "kernel nlms " : "kernel lms ") + size;
    suite.entries.push_back({name, closed_loop(shape, samples, true, normalized)});
    suite.ratios.push_back({name, "textbook " + size, target});
  }
  return size;
}

}  // namespace

Setup white_noise_setup(const Shape& shape, Index samples) {
  Random random(1, 0, Purpose::kNoise);
  Setup setup;
  Scene& scene = setup.scene;
  scene.rate = 16000;
  scene.frames = samples;
  scene.references = shape.references;
  scene.secondary = FirMatrix(shape.mics, shape.sources, shape.path_taps);
  for (double& tap : scene.secondary.values) tap = 0.05 * random.normal();
  scene.open = side_by_side(source_of("x", random.noise(samples, shape.references), scene.rate),
                            source_of("d", random.noise(samples, shape.mics), scene.rate));
  FilterSpec& filter = setup.filter;
  filter.references = shape.references;
  filter.taps = shape.taps;
  filter.estimate = scene.secondary;
  filter.model = registry::find(registry::models(), "model", "fir");
  filter.loss = registry::find(registry::losses(), "loss", "squared");
  filter.optimizer = registry::find(registry::optimizers(), "optimizer", "sgd");
  return setup;
}

double time_closed_loop(const Setup& setup, Index runs) {
  Simulation simulation(setup, std::vector<Run>(runs, {0, 1e-7}));
  while (!simulation.done()) simulation.advance();
  return simulation.progress().seconds / static_cast<double>(runs * simulation.progress().position);
}

void add_noise_control(Suite& suite) {
  const Shape paper{4, 4, 4, 512, 256};
  const std::string size = add_kernel(suite, paper, 262144, 5);
  add_kernel(suite, {16, 16, 16, 512, 256}, 16384, 25);
  add_kernel(suite, {1, 1, 1, 512, 256}, 1048576, 0);
  add_kernel(suite, {3, 5, 7, 100, 2000}, 32768, 0);
  add_kernel(suite, {3, 5, 7, 1000, 100}, 131072, 0);

  const std::string floor = "autograd floor " + size;
  suite.entries.push_back({floor, [=] { return time_autograd_floor(paper, 4096); }});
  for (const bool normalized : {false, true}) {
    const std::string name = (normalized ? "autograd nlms " : "autograd lms ") + size;
    suite.entries.push_back({name, closed_loop(paper, 4096, false, normalized)});
    suite.ratios.push_back({name, floor, 1 / 1.6});
  }
  for (const Index block : {8, 64, 512}) {
    const std::string name = fmt::format("autograd lms block {} {}", block, size);
    suite.entries.push_back({name, closed_loop(paper, 256 * block, false, false, block)});
    suite.ratios.push_back({name, "autograd lms " + size});
  }
}

}  // namespace antiphase::bench
