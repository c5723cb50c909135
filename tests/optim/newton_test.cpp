#include "plant/wiener.hpp"
#include "report/summary.hpp"
#include "support/expect.hpp"
#include "support/recordings.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

// The normal equations of Σ(d − S∗w∗x)², formed in full and solved by elimination.
std::vector<double> direct_least_squares(const Problem& problem) {
  FirMatrix unit(problem.secondary.inputs, problem.reference.channels, problem.taps);
  std::vector<std::vector<double>> columns;
  for (double& tap : unit.values) {
    tap = 1;
    columns.push_back(
        textbook_convolve(problem.secondary, textbook_convolve(unit, problem.reference)).values);
    tap = 0;
  }
  const size_t size = columns.size();
  columns.push_back(problem.disturbance.values);
  std::vector rows(size, std::vector<double>(size + 1));
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j <= size; ++j)
      rows[i][j] =
          std::inner_product(columns[i].begin(), columns[i].end(), columns[j].begin(), 0.0);
  }
  for (size_t pivot = 0; pivot < size; ++pivot) {
    for (size_t i = 0; i < size; ++i) {
      const double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
      for (size_t j = 0; j <= size; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
  }
  for (size_t i = 0; i < size; ++i) unit.values[i] = rows[i][size] / rows[i][i];
  return unit.values;
}

TEST(WienerBound, MatchesADirectLeastSquaresSolve) {
  Random random(171);
  for (const Sizes& sizes : {Sizes{1, 1, 1, 1, 1, 50},
                             {2, 3, 5, 7, 11, 300},
                             {3, 1, 2, 13, 4, 9000},
                             {1, 2, 3, 9, 30, 200}}) {
    const Problem problem = random_problem(random, sizes, false);
    SCOPED_TRACE(problem.describe());
    EXPECT_LT(
        relative_error(fit_wiener(setup_of(problem).scene, problem.taps, 1e-12).weights.values,
                       direct_least_squares(problem)),
        1e-5);
  }
}

double second_db(const Outcome& outcome, Index second) {
  return report::segment_total(outcome, second).reduction_db();
}

void expect_near_the_bound(const StudyResult& result, Index first_second) {
  for (Index second = first_second;
       second < result.outcomes[0].layout.frames / result.outcomes[0].layout.segment; ++second)
    EXPECT_GT(second_db(result.outcomes[0], second), second_db(*result.bounds[0], second) - 1.5)
        << "second " << second + 1;
}

TEST(Newton, ReachesTheBoundOnSyntheticPathsWithUnequalChannels) {
  expect_near_the_bound(run_settings("anc", {"channels=2x3x5", "noise=traffic", "seconds=3",
                                             "taps=200", "algorithm=newton", "bound=true"}),
                        1);
}

TEST(Newton, DoesNotDependOnUnits) {
  const auto at = [](const std::string& level) {
    return final_db(run_settings("anc", {"channels=1x2x3", "noise=band:level=" + level, "seconds=1",
                                         "taps=128", "algorithm=newton"}));
  };
  EXPECT_NEAR(at("1e-5"), at("1e4"), 0.05);
}

TEST(Newton, HoldsASourceUnderItsPowerLimit) {
  const auto last_power = [](const std::string& optimizer) {
    const auto one = cases_of("anc", {"channels=1x1x2", "noise=band", "seconds=3", "taps=128",
                                      "optimizer=" + optimizer})[0];
    Simulation simulation(*one.setup, {{0, 1}});
    Signal output;
    while (!simulation.done()) {
      simulation.advance();
      output.append(simulation.response(0).output);
    }
    return energy(output.slice(32000, 16000).values) / 16000;
  };
  const double limit = last_power("newton") / 4;
  EXPECT_NEAR(last_power(fmt::format("newton:power={}", limit)), limit, 0.2 * limit);
}

using NewtonRecordings = AncRecordings;
const std::array kNoises{"Aircraft", "Helicopter", "Traffic"};

TEST_F(NewtonRecordings, IsNearTheBoundFromTheSecondSecondOn) {
  for (const char* rig : {"rig_1x4x4", "duct"}) {
    for (const char* noise : kNoises) {
      SCOPED_TRACE(fmt::format("{} {}", rig, noise));
      expect_near_the_bound(run_on(rig, noise, {"algorithm=newton", "bound=true"}), 1);
    }
  }
}

TEST_F(NewtonRecordings, BeatsMcFxNlmsBy8DecibelsOnThePapersPaths) {
  for (const auto& [noise, best] :
       {std::pair{"Aircraft", 13.4}, {"Helicopter", 14.1}, {"Traffic", 30.2}})
    EXPECT_GT(second_second_db(run_on("paper_4x4x4", noise, {"algorithm=newton", "seconds=2"})),
              best + 8)
        << noise;
}

TEST_F(NewtonRecordings, KeepsUpWithMcFxNlmsWhenTheEstimateIsATenthWrong) {
  for (const char* rig : {"paper_4x4x4", "rig_1x4x4", "duct"}) {
    const StudyResult result =
        run_on(rig, "Aircraft", {"algorithm=newton|nlms", "estimate-error=0.1"});
    EXPECT_GT(result.outcomes[0].pooled().whole.reduction_db(),
              result.outcomes[1].pooled().whole.reduction_db())
        << rig;
  }
}

// The noise changes after ten seconds.
TEST_F(NewtonRecordings, RecoversWithinTwoSecondsOfANewNoise) {
  expect_near_the_bound(
      run_on("rig_1x4x4", "Connect_Aircraft_Traffic", {"algorithm=newton", "bound=true"}), 1);
}

TEST_F(NewtonRecordings, TheBoundGivesTheKnownFigures) {
  const StudyResult result = run_on("paper_4x4x4", "Aircraft", {"step=0", "bound=true"});
  EXPECT_NEAR(second_db(*result.bounds[0], 1), 37.4, 0.2);
  EXPECT_NEAR(second_db(*result.bounds[0], 9), 37.8, 0.2);
  const StudyResult room = run_on("room_1x10x10", "Traffic", {"bound=true"});
  EXPECT_GT(room.bounds[0]->pooled().whole.reduction_db(),
            room.outcomes[0].pooled().whole.reduction_db());
}

}  // namespace

}  // namespace antiphase::test
