#include "core/expression.hpp"
#include "processors/compiled.hpp"
#include "processors/loss_slope.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/targets.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

TEST(WiderKernel, AdamWithPenaltiesMatchesTheTextbookLoopOnRandomSizes) {
  Random random(221);
  for (int round = 0; round < 8; ++round) {
    Problem problem = random_problem(random, 150, 701, round % 2 == 1);
    problem.l2 = round % 4 >= 2 ? 0.5 : 0;
    problem.block = round >= 4 ? uniform(random, 2, 150) : 1;
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem, textbook_adam(1e-4));
    ASSERT_EQ(plan_compiling(setup_of(problem, "adam").task()).why_eager, "");
    expect_same(solve(setup_of(problem, "adam"), 1e-4, kKernel64), expected, 1e-9);
    expect_same(solve(setup_of(problem, "adam"), 1e-4, {}), expected, 1e-4);
  }
}

TEST(WiderKernel, ShortLmsMatchesTheTextbookLoopOnRandomSizes) {
  Random random(222);
  for (int round = 0; round < 12; ++round) {
    Problem problem = echo_problem(random, uniform(random, 1, 3), uniform(random, 1, 3),
                                   uniform(random, 1, 100), 1300);
    if (round % 2 == 1) {
      problem.eps = 1e-9;
      problem.step = 0.3;
      std::fill(problem.reference.row(500), problem.reference.row(700), 0);
    }
    if (round % 4 >= 2) problem.l2 = 1e-3 / problem.step;
    if (round >= 8) problem.secondary.values[0] = 0.8;
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem);
    on_every_target([&] {
      expect_same(solve(setup_of(problem), problem.step, kKernel64), expected, 1e-9);
      expect_same(solve(setup_of(problem), problem.step, {}), expected, 1e-4);
    });
  }
}

TEST(WiderKernel, ASlopeFarBelowTheOutputsRoundingStillCountsInFloat32) {
  Random random(225);
  Problem problem = echo_problem(random, 1, 1, 7, 500);
  for (double& value : problem.disturbance.values) value *= 1e-4;
  problem.slope = [](double e) { return e * e * e; };
  problem.step *= 1e7;
  expect_same(solve(setup_of(problem, "sgd", "pnorm:p=4"), problem.step, {}),
              textbook_fxlms(problem), 1e-4);
}

TEST(WiderKernel, TheCompiledSlopeIsAutogradsForEveryFunction) {
  Random random(223);
  Problem problem = random_problem(random, {2, 1, 3, 5, 3, 60}, true);
  std::fill(problem.disturbance.row(0), problem.disturbance.row(3), 0);
  std::vector<std::string> losses{"norm(e)^1.5",
                                  "mean(e^2)/(1 + max(abs(e)))",
                                  "2^(e[1]*e[3]/4) - min(e)",
                                  "sum(max(e, -0.5*e)) + norm(e[2])",
                                  "sum(min(1, e^2)*-2/-3)",
                                  "sum(abs(e)^(1 + abs(e)/9))",
                                  "sum(sum(e))^2",
                                  "sum((e - mean(e))^2)",
                                  "sum(1/(1 + e^2) + abs(e)^0.7)"};
  for (const std::string& name : Expression::pointwise_functions())
    losses.push_back(fmt::format("sum({0}(abs(e))*e^2 + {0}(e^2/9))", name));
  for (const std::string& loss : losses) {
    SCOPED_TRACE(loss);
    const auto setup = setup_of(problem, "sgd", loss);
    ASSERT_NE(find_kernel(setup.task()), nullptr);
    ASSERT_EQ(LossSlope(setup.filter).why_eager(), "");
    expect_same(solve(setup, problem.step / 10, kKernel64),
                solve(setup, problem.step / 10, kAutograd64), 1e-9);
  }
  for (const char* loss : {"sum(e^2) + sum(y^2)", "sum(e^2) + sum(w^2)"})
    EXPECT_EQ(find_kernel(setup_of(problem, "sgd", loss).task()), nullptr) << loss;
}

TEST(WiderKernel, AnfisMatchesAutogradWithUnequalChannels) {
  Random random(224);
  Problem problem = echo_problem(random, 2, 3, 5, 250);
  for (double& value : problem.disturbance.values) value = 7 * std::tanh(value);
  // While a long lag is still zero its memberships tie, and a larger step would let rounding break
  // the tie.
  for (const char* model :
       {"anfis:lags=0,memberships=2/3", "anfis:layout=pure,lags=0,shape=gaussian,premise-step=0.01",
        "anfis:lags=1/6,memberships=2,premise-step=1e-7"}) {
    const auto setup = setup_of(problem, "rls:forgetting=0.98", "squared", model);
    ASSERT_EQ(plan_compiling(setup.task()).why_eager, "");
    EXPECT_LT(relative_error(solve(setup, 1, kKernel64).error.values,
                             solve(setup, 1, kAutograd64).error.values),
              1e-8)
        << model;
  }
}

}  // namespace

}  // namespace antiphase::test
