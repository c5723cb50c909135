#include <cmath>

#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/targets.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

void expect_both_engines(const Problem& problem, const std::string& optimizer,
                         const Solution& expected) {
  SCOPED_TRACE(optimizer + " " + problem.describe());
  const auto check = [&](Engine engine) {
    expect_same(solve(setup_of(problem, optimizer), problem.step, {engine, true}), expected, 1e-9);
    expect_same(solve(setup_of(problem, optimizer), problem.step, {engine, false}), expected, 1e-4);
  };
  check(Engine::kAutograd);
  check(Engine::kCompiled);
  on_every_target([&] { check(Engine::kKernel); });
}

TEST(Cancellers, MatchTheirTextbookLoopsOnBothEngines) {
  Random random(61);
  for (const auto& [references, outputs] : {std::pair{1, 1}, {2, 3}, {3, 2}}) {
    Problem problem = echo_problem(random, references, outputs, 2 * uniform(random, 1, 8) + 1, 400);
    const StepLimits limits{problem.step / 20, 1.5 * problem.step};
    const std::string range = fmt::format("min={},max={}", limits.least, limits.most);
    expect_both_engines(problem, "sgd", textbook_fxlms(problem));
    expect_both_engines(problem, "vss:alpha=0.95,gamma=0.002," + range,
                        textbook_vss(problem, 0.95, 0.002, limits));
    expect_both_engines(problem, "gass:rho=0.0005," + range,
                        textbook_gass(problem, 0.0005, limits));
    expect_both_engines(problem, "rls:forgetting=0.99,delta=0.01",
                        textbook_rls(problem, 0.99, 0.01));
    expect_both_engines(problem, "rls:forgetting=1,delta=100", textbook_rls(problem, 1, 100));
    problem.eps = 1e-3;
    problem.step = 0.5;
    expect_both_engines(problem, "sgd", textbook_fxlms(problem));
  }
}

TEST(Cancellers, AVariableStepIsTheSameOnBothEnginesThroughASecondaryPath) {
  Random random(62);
  Problem problem = random_problem(random, 30, 500, true);
  problem.block = 3;
  expect_same(solve(setup_of(problem, "vss"), problem.step, kKernel64),
              solve(setup_of(problem, "vss"), problem.step, kAutograd64), 1e-9);
}

TEST(Cancellers, OnlineAnfisMatchesItsTextbookLoop) {
  Random random(63);
  Problem problem = echo_problem(random, 1, 1, 5, 300);
  for (double& value : problem.disturbance.values) value = 40 * std::tanh(value);
  for (double& value : problem.reference.values) value *= 0.03;
  for (const Backend& backend : {kAutograd64, kKernel64}) {
    const Solution solution =
        solve(setup_of(problem, "rls:forgetting=1", "squared", "anfis"), 1, backend);
    EXPECT_LT(relative_error(solution.error.values, textbook_anfis(problem).values), 1e-8);
  }
}

// Noise, silence, a tone, and noise again through another path.
Problem ordeal(Index stretch) {
  Random random(64);
  Problem problem = echo_problem(random, 1, 1, 12, 4 * stretch);
  for (Index t = stretch; t < 3 * stretch; ++t)
    problem.reference(t, 0) = t < 2 * stretch ? 0 : std::sin(0.2 * static_cast<double>(t));
  problem.disturbance =
      textbook_convolve(random_filters(random, 1, 1, 12), problem.reference).slice(0, 3 * stretch);
  problem.disturbance.append(textbook_convolve(random_filters(random, 1, 1, 12), problem.reference)
                                 .slice(3 * stretch, stretch));
  for (double& value : problem.disturbance.values)
    value += 1e-3 * std::normal_distribution<double>()(random);
  return problem;
}

TEST(Cancellers, RlsComesThroughSilenceAndTonesWithForgetting) {
  for (const auto& [stretch, engine, model] : {std::tuple{500'000, Engine::kKernel, "fir"},
                                               {4000, Engine::kAutograd, "fir"},
                                               {2500, Engine::kAutograd, "anfis"},
                                               {50'000, Engine::kCompiled, "anfis"}}) {
    const Solution solution = solve(
        setup_of(ordeal(stretch), "rls:forgetting=0.95", "squared", model), 1, {engine, false});
    ASSERT_EQ(solution.error.frames, 4 * stretch) << model;
    EXPECT_LT(energy(solution.error.slice(4 * stretch - 500, 500).values) / 500, 1e-3) << model;
  }
}

TEST(Cancellers, RlsThroughASecondaryPathReachesTheLeastSquaresSolution) {
  Random random(65);
  Problem problem = random_problem(random, {1, 2, 3, 7, 25, 300}, false);
  problem.estimate = problem.secondary;
  const FirMatrix ideal = random_filters(random, 2, 1, 7);
  problem.disturbance =
      textbook_convolve(problem.secondary, textbook_convolve(ideal, problem.reference));
  const Solution solution = solve(setup_of(problem, "rls:forgetting=1,delta=1e-6"), 1, kAutograd64);
  EXPECT_LT(relative_error(solution.weights.values, ideal.values), 1e-6);
}

}  // namespace
}  // namespace antiphase::test
