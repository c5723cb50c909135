#include "kernel/fxlms.hpp"

#include "support/expect.hpp"
#include "support/kernel_loop.hpp"
#include "support/targets.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

template <class T>
Solution solve(const Problem& problem, Index look_ahead = 1000) {
  kernel::Fxlms<T> filter(options_of(problem));
  return run_kernel(filter, problem, look_ahead);
}

TEST(Fxlms, MatchesTheTextbookLoopOnRandomSizes) {
  Random random(3);
  for (int round = 0; round < 32; ++round) {
    Problem problem = random_problem(random, round < 16 ? 30 : 300, 901, round % 2 == 1);
    if (round % 4 >= 2) problem.l2 = 1e-3 / problem.step;
    if (round % 8 >= 4) problem.block = uniform(random, 2, 150);
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem);
    on_every_target([&] {
      expect_same(solve<double>(problem), expected, 1e-9);
      expect_same(solve<float>(problem), expected, 1e-4);
    });
  }
}

TEST(Fxlms, MatchesTheTextbookLoopAtTheEdgesOfAFold) {
  Random random(4);
  for (const Index taps : {1, 63, 64, 65, 128}) {
    for (const Index path_taps : {1, 64, 65, 66, 129}) {
      const Problem problem = random_problem(random, {2, 1, 3, taps, path_taps, 512}, true);
      SCOPED_TRACE(problem.describe());
      expect_same(solve<double>(problem), textbook_fxlms(problem), 1e-9);
    }
  }
}

TEST(Fxlms, NeedsNoLookAhead) {
  Random random(5);
  const Problem problem = random_problem(random, 100, 500, true);
  const Solution expected = textbook_fxlms(problem);
  for (const Index look_ahead : {1, 37})
    expect_same(solve<double>(problem, look_ahead), expected, 1e-9);
}

TEST(Fxlms, StaysExactThroughDigitalSilenceWithATinyEps) {
  Random random(6);
  Problem problem = random_problem(random, {2, 3, 1, 41, 19, 1500}, true);
  problem.eps = 1e-12;
  std::fill(problem.reference.row(0), problem.reference.row(100), 0);
  std::fill(problem.reference.row(500), problem.reference.row(900), 0);
  const Solution expected = textbook_fxlms(problem);
  expect_same(solve<double>(problem), expected, 1e-9);
  expect_same(solve<float>(problem), expected, 1e-4);
}

// Each second is held to its own level, so the quiet minutes cannot hide behind the loud ones.
TEST(Fxlms, Float32FollowsFloat64ForFiveMinutesThatDropBy60Decibels) {
  constexpr Index kRate = 16000;
  Random random(7);
  Problem problem = random_problem(random, {2, 1, 3, 250, 60, 300 * kRate}, false);
  kernel::Convolver<double>(random_filters(random, 3, 2, 200), 256)
      .process(problem.reference.row(0), problem.reference.frames, problem.disturbance.row(0));
  for (Signal* signal : {&problem.reference, &problem.disturbance}) {
    for (double* value = signal->row(100 * kRate + 17); value != signal->row(200 * kRate);
         ++value) {
      *value *= 1e-3;
    }
  }
  for (const bool normalized : {false, true}) {
    if (normalized) {
      problem.eps = 1e-9;
      problem.step = 0.02;
    }
    const Solution single = solve<float>(problem);
    const Solution exact = solve<double>(problem);
    double worst = relative_error(single.weights.values, exact.weights.values);
    for (Index start = 0; start < exact.error.frames; start += kRate) {
      worst = std::max(worst, relative_error(single.error.slice(start, kRate).values,
                                             exact.error.slice(start, kRate).values));
    }
    RecordProperty(normalized ? "nlms" : "lms", fmt::format("{:.1e}", worst));
    EXPECT_LT(worst, 1e-3) << problem.describe();
  }
}

}  // namespace
}  // namespace antiphase::test
