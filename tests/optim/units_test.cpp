// The least-squares methods must give the same errors whatever the units of each reference.
#include "plant/wiener.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

Problem in_other_units(Problem problem) {
  for (Index t = 0; t < problem.reference.frames; ++t) {
    problem.reference(t, 0) *= 1e4;
    problem.reference(t, problem.reference.channels - 1) *= 1e-2;
  }
  return problem;
}

double change_with_units(const Problem& problem, const std::string& optimizer,
                         const std::string& model, const Backend& backend) {
  const auto errors = [&](const Problem& version) {
    return solve(setup_of(version, optimizer, "squared", model), 1, backend).error.values;
  };
  return relative_error(errors(in_other_units(problem)), errors(problem));
}

TEST(ReferenceUnits, DoNotMatterToRlsOnAnyModelOrEngine) {
  Random random(201);
  const Problem problem = echo_problem(random, 2, 3, 5, 150);
  for (const auto& [model, backend] : {std::pair{"fir", kKernel64},
                                       {"fir", kAutograd64},
                                       {"anfis:memberships=2,lags=0", kKernel64},
                                       {"anfis:memberships=2,lags=0", kAutograd64},
                                       {"anfis:layout=before", kAutograd64},
                                       {"anfis:layout=after", kAutograd64},
                                       {"volterra", kAutograd64}})
    EXPECT_LT(change_with_units(problem, "rls", model, backend), 1e-6)
        << model << backend.engine_name();
}

// In the silence every variance grows until it meets its ceiling.
TEST(ReferenceUnits, DoNotMatterToTheForgettingBoundOfRls) {
  Random random(202);
  Problem problem = echo_problem(random, 3, 2, 4, 900);
  std::fill(problem.reference.row(200), problem.reference.row(700), 0);
  for (const Backend& backend : {kKernel64, kAutograd64})
    EXPECT_LT(change_with_units(problem, "rls:forgetting=0.95", "fir", backend), 1e-6);
}

TEST(ReferenceUnits, DoNotMatterToKalman) {
  Random random(203);
  const Problem problem = echo_problem(random, 2, 3, 20, 1500);
  for (const Backend& backend : {kKernel64, kAutograd64})
    EXPECT_LT(change_with_units(problem, "kalman", "subband", backend), 1e-6);
}

TEST(ReferenceUnits, DoNotMatterToNewtonOrToTheBound) {
  Random random(204);
  Problem problem = random_problem(random, {3, 2, 4, 9, 6, 3000}, false);
  problem.estimate = problem.secondary;
  problem.block = 64;
  EXPECT_LT(change_with_units(problem, "newton", "fir", kAutograd64), 1e-3);
  const auto bound = [](const Problem& version) {
    return fit_wiener(setup_of(version).scene, version.taps).error;
  };
  EXPECT_NEAR(bound(in_other_units(problem)) / bound(problem), 1, 1e-6);
}

}  // namespace
}  // namespace antiphase::test
