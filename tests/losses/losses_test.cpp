#include <cmath>
#include <complex>

#include "dsp/weighting.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class Learning : public WithFolder {
 protected:
  // Autograd's solution, which the fast engines must match.
  Solution run(const std::vector<std::string>& more) const {
    const auto on = [&](const std::string& engine) {
      std::vector<std::string> settings = settings_of(problem, {"engine=" + engine});
      settings.insert(settings.end(), more.begin(), more.end());
      Solution solution;
      solution.weights = run_settings("anc", settings, &solution.error).detail->weights;
      return solution;
    };
    const Solution solution = on("autograd");
    for (const char* engine : {"kernel", "compiled"}) expect_same(on(engine), solution, 1e-9);
    return solution;
  }

  Random random{121};
  Problem problem = random_problem(random, {2, 3, 4, 9, 7, 300}, false);
};

TEST_F(Learning, EachLossMatchesTheTextbookLoopWithItsSlope) {
  for (const auto& [loss, slope] :
       std::vector<std::pair<std::string, std::function<double(double)>>>{
           {"sum(e^2)/2", [](double e) { return e; }},
           {"sum(log(1+e^2))/2", [](double e) { return e / (1 + e * e); }},
           {"absolute", [](double e) { return std::copysign(1, e); }},
           {"pnorm:p=1.3", [](double e) { return std::copysign(std::pow(std::abs(e), 0.3), e); }},
           {"huber:delta=0.7", [](double e) { return std::clamp(e, -0.7, 0.7); }},
           {"log:scale=2", [](double e) { return e / (1 + e * e / 4); }},
           {"correntropy:sigma=2", [](double e) { return e * std::exp(-e * e / 8); }}}) {
    SCOPED_TRACE(loss);
    problem.slope = slope;
    problem.block = problem.block == 1 ? 7 : 1;
    expect_same(run({"loss=" + loss}), textbook_fxlms(problem), 1e-9);
  }
}

TEST_F(Learning, ATypedLossTakesPenaltiesAndNormalisation) {
  problem.l1 = 0.01;
  problem.l2 = 0.2;
  problem.eps = 0.5;
  problem.block = 5;
  expect_same(run({"loss=sum(e^2)/2 + 0.01*sum(abs(w)) + 0.1*sum(w^2):normalize=true", "eps=0.5"}),
              textbook_fxlms(problem), 1e-9);
}

// Filtering the errors is the same as filtering the disturbance and both paths.
TEST_F(Learning, WeightingIsTheTextbookLoopOnAWeightedWorld) {
  const FirMatrix filter = random_filters(random, 1, 1, 70);
  const std::vector<double> factors{1, 0.25, 0, 4};
  FirMatrix weights(4, 4, filter.taps);
  for (Index i = 0; i < 4 * filter.taps; ++i)
    weights(i % 4, i % 4, i / 4) = std::sqrt(factors[i % 4]) * filter.values[i / 4];
  Problem weighted = problem;
  weighted.disturbance = textbook_convolve(weights, problem.disturbance);
  for (FirMatrix* paths : {&weighted.secondary, &weighted.estimate}) {
    *paths = in_series(*paths, filter);
    for (Index i = 0; i < std::ssize(paths->values); ++i)
      paths->values[i] *= std::sqrt(factors[i / (paths->inputs * paths->taps)]);
  }
  for (const std::string engine : {"engine=kernel", "engine=autograd"}) {
    Solution solution =
        run({engine, "weighting=" + save_npy("h.npy", filter), "mic-weights=1/0.25/0/4"});
    solution.error = textbook_convolve(weights, solution.error);
    expect_same(solution, textbook_fxlms(weighted), 1e-9);
  }
}

TEST(AWeighting, MeetsTheStandardsTable) {
  for (const double rate : {16000, 48000}) {
    const FirMatrix filter = a_weighting(rate);
    for (const auto& [hertz, level] : {std::pair{63.0, -26.2},
                                       {125, -16.1},
                                       {250, -8.6},
                                       {1000, 0},
                                       {2000, 1.2},
                                       {6300, -0.1}}) {
      std::complex<double> response = 0;
      for (Index t = 0; t < filter.taps; ++t)
        response += filter.values[t] *
                    std::polar(1.0, 2 * std::numbers::pi * hertz / rate * static_cast<double>(t));
      EXPECT_NEAR(20 * std::log10(std::abs(response)), level, 0.3) << hertz;
    }
    EXPECT_GT(energy(filter.tap_range(0, 16).values), 0.9 * energy(filter.values));
  }
}

TEST_F(Learning, SchedulesAndClippingMatchTheTextbookLoop) {
  // The run lasts 0.3 s.
  for (const auto& [schedule, factor] :
       std::vector<std::pair<std::string, std::function<double(double)>>>{
           {"step:every=0.0625,factor=0.3",
            [](double t) { return std::pow(0.3, std::floor(t * 16)); }},
           {"exponential:final=0.01", [](double t) { return std::pow(0.01, t / 0.3); }},
           {"cosine:warmup=0.1",
            [](double t) {
              return std::min(t / 0.1, 1.0) * (1 + std::cos(std::numbers::pi * t / 0.3)) / 2;
            }},
           {"warmup", [](double t) { return std::min(t / 0.03, 1.0); }}}) {
    SCOPED_TRACE(schedule);
    double frames = 0;
    const UpdateRule update = [&, &factor = factor](std::vector<double>& weights,
                                                    const std::vector<double>& gradient) {
      const double step =
          problem.step * factor(frames++ / 1000) * std::min(1.0, 6 / std::sqrt(energy(gradient)));
      for (size_t i = 0; i < weights.size(); ++i) weights[i] -= step * gradient[i];
    };
    expect_same(run({"schedule=" + schedule, "clip=6"}), textbook_fxlms(problem, update), 1e-9);
  }
}

TEST_F(Learning, EachOptimizerMatchesItsRule) {
  // Each gives the change of one weight over the step, from its gradient and one number of state.
  using Rule = std::function<double(double gradient, double& state)>;
  for (const auto& [optimizer, rule] : std::vector<std::pair<std::string, Rule>>{
           {"sgd:momentum=0.8", [](double g, double& v) { return v = 0.8 * v + g; }},
           {"sgd:momentum=0.8,nesterov=true",
            [](double g, double& v) { return g + 0.8 * (v = 0.8 * v + g); }},
           {"rmsprop:alpha=0.9",
            [](double g, double& v) { return g / (std::sqrt(v = 0.9 * v + 0.1 * g * g) + 1e-8); }},
           {"adagrad", [](double g, double& v) { return g / (std::sqrt(v += g * g) + 1e-10); }}}) {
    SCOPED_TRACE(optimizer);
    std::vector<double> state(2 * 3 * 9);
    const UpdateRule update = [&, &rule = rule](std::vector<double>& weights,
                                                const std::vector<double>& gradient) {
      for (size_t i = 0; i < weights.size(); ++i)
        weights[i] -= problem.step * rule(gradient[i], state[i]);
    };
    expect_same(run({"optimizer=" + optimizer}), textbook_fxlms(problem, update), 1e-9);
  }
  const UpdateRule adamw = [&, adam = textbook_adam(problem.step)](
                               std::vector<double>& weights, const std::vector<double>& gradient) {
    for (double& weight : weights) weight *= 1 - 20 * problem.step;
    adam(weights, gradient);
  };
  expect_same(run({"optimizer=adamw:decay=20"}), textbook_fxlms(problem, adamw), 1e-9);
}

TEST_F(Learning, ThePowerLimitHoldsAndCostsNothingFarBelowIt) {
  const auto score = [](const std::string& regularizer) {
    return run_settings("anc", {"channels=1x1x1", "noise=band", "taps=160", "seconds=4", "block=16",
                                "step=0.005", "regularizer=" + regularizer})
        .outcomes[0]
        .scores[0];
  };
  const Score free = score("none");
  const Score held = score(fmt::format("power-limit:power={}", free.effort / 4));
  EXPECT_LT(held.effort, 1.1 * free.effort / 4);
  EXPECT_GT(held.effort, 0.6 * free.effort / 4);
  EXPECT_NEAR(score(fmt::format("power-limit:power={}", 4 * free.effort)).whole.reduction_db(),
              free.whole.reduction_db(), 1e-3);
}

}  // namespace
}  // namespace antiphase::test
