#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class StepRange : public testing::TestWithParam<std::string> {
 protected:
  StepRange() {
    Random random(211);
    problem = echo_problem(random, 2, 3, 8, 400);
  }

  Signal errors(const std::string& options, double step) const {
    return solve(setup_of(problem, GetParam() + options), step, kKernel64).error;
  }

  Problem problem;
};

TEST_P(StepRange, ATimidStepHasRoomToGrow) {
  const double step = problem.step / 30;
  EXPECT_LT(energy(errors("", step).values),
            0.8 * energy(solve(setup_of(problem), step, kKernel64).error.values));
  EXPECT_EQ(errors("", step).values, errors(fmt::format(":max={}", 4 * step), step).values);
}

TEST_P(StepRange, AutoIsTheStepItself) {
  EXPECT_EQ(errors(":max=auto", 0.001).values, errors(":max=0.001", 0.001).values);
}

TEST_P(StepRange, ABoldStepGetsNoRoomPastTheStableOne) {
  const double step = 3 * problem.step;
  EXPECT_EQ(errors("", step).values, errors(":max=auto", step).values);
}

INSTANTIATE_TEST_SUITE_P(, StepRange, testing::Values("vss", "gass"),
                         [](const auto& optimizer) { return optimizer.param; });

}  // namespace
}  // namespace antiphase::test
