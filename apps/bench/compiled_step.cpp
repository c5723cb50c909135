// The compiled step beside the same algorithms in JAX, and what compiling costs.
#include <fmt/format.h>

#include "bench.hpp"

namespace antiphase::bench {
namespace {

constexpr const char* kCost = "0.5*sum(e^2) + 0.005*sum(y^2) + 1e-4*sum(abs(w))";

// The script repeats its own timing, and takes seconds to start, so it is run once.
Solver jax_solver(const std::string& algorithm) {
  const auto measured = std::make_shared<std::optional<Measurement>>();
  return [=](const Problem& problem) {
    if (*measured) return **measured;
    NamedArrays arrays = arrays_of(problem);
    arrays.merge(make_loop(problem.setup.task(), std::array{problem.step}).model(0).parameters);
    arrays["gain"] = {{1}, {problem.setup.filter.levels.gain()}};
    return measured->emplace(python_peers("jax_peers")(algorithm, arrays));
  };
}

void add_beside_jax(Suite& suite, const std::string& name, Problem problem,
                    const std::string& algorithm, double target) {
  problem.setup.backend.engine = Engine::kCompiled;
  compare(suite, "compiled " + name, problem, "JAX " + name, jax_solver(algorithm),
          problem.setup.scene.frames / 16, target);
}

// The seconds that a short run with Adam takes as a process, on this engine.
Timed short_run(const std::string& engine, bool cached) {
  return [=] {
    return run_process(
               fmt::format("{} antiphase anc --seconds 0.001 --optimizer adam --loss '{}' "
                           "--step 1e-5 --engine {} --out short --overwrite",
                           cached ? "ANTIPHASE_CACHE=warm" : "rm -rf cold && ANTIPHASE_CACHE=cold",
                           kCost, engine))
        .seconds;
  };
}

}  // namespace

void add_compiled_step(Suite& suite) {
  const std::string eager =
      suite.add("process: 16 samples of Adam, eager", short_run("autograd", true));
  for (const bool cached : {true, false}) {
    suite.ratios.push_back({suite.add(fmt::format("process: 16 samples of Adam, {}",
                                                  cached ? "cached" : "first compile"),
                                      short_run("compiled", cached)),
                            eager});
  }
  if (!python_peers()) return;
  for (const auto& [shape, frames] : {std::pair<Shape, Index>{{1, 1, 1, 512, 256}, 262144},
                                      {{1, 4, 4, 512, 256}, 131072},
                                      {{4, 4, 4, 512, 256}, 65536},
                                      {{2, 3, 5, 300, 100}, 131072},
                                      {{1, 2, 2, 37, 19}, 524288},
                                      {{6, 7, 8, 250, 500}, 16384}}) {
    const Problem problem = white_noise_problem(shape, frames);
    const double target = shape.taps == 512 ? 3 : 2;
    add_beside_jax(suite, "rmsprop " + shape.name(), problem.with("optimizer", "rmsprop"),
                   "fir rmsprop", target);
    add_beside_jax(suite, "adam, y and w " + shape.name(),
                   problem.with("optimizer", "adam").with("loss", kCost), "fir adam", target);
  }
  const Shape shape{1, 1, 2, 64, 32};
  add_beside_jax(suite, "mlp " + shape.name(),
                 white_noise_problem(shape, 32768).with("model", "mlp"), "mlp", 2);
  add_beside_jax(
      suite, "anfis N16",
      white_noise_problem({1, 1, 1, 16, 0}, 65536).with("model", "anfis").with("optimizer", "rls"),
      "anfis", 2);
}

}  // namespace antiphase::bench
