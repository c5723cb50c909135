#include "dsp/path_effects.hpp"
#include "io/mat.hpp"
#include "report/summary.hpp"
#include "signals/synthetic_paths.hpp"
#include "support/expect.hpp"
#include "support/recordings.hpp"

namespace antiphase::test {
namespace {

class Uncertainty : public WithFolder {
 protected:
  static std::vector<std::string> on_a_small_rig(std::vector<std::string> settings) {
    settings.insert(settings.begin(), {"channels=1x2x3", "rate=16000", "noise=band", "seconds=1",
                                       "taps=160", "algorithm=newton"});
    return settings;
  }

  static double of(const std::vector<std::string>& settings) {
    return cases_of("anc", on_a_small_rig(settings))[0].setup->filter.uncertainty;
  }

  static StudyResult run(const std::vector<std::string>& settings) {
    return run_settings("anc", on_a_small_rig(settings));
  }

  FirMatrix paths = synthetic_secondary_paths(3, 2);
};

TEST_F(Uncertainty, FollowsWhatIsKnownOfTheEstimate) {
  EXPECT_EQ(of({}), 0);
  EXPECT_EQ(of({"latency=3"}), 0);
  EXPECT_DOUBLE_EQ(of({"estimate-error=0.3"}), 0.3);
  EXPECT_NEAR(of({"estimate-gain=1.02"}), 0.02, 1e-9);
  EXPECT_NEAR(of({"estimate-gain=1.03", "estimate-error=0.04"}), 0.05, 1e-9);
  EXPECT_DOUBLE_EQ(of({"estimate-delay=2"}), 0.1);
  EXPECT_DOUBLE_EQ(of({"secondary-estimate=" + save_npy("s.npy", paths)}), 0.1);
  EXPECT_DOUBLE_EQ(of({"secondary-after=s.npy"}), 0.1);
  EXPECT_DOUBLE_EQ(of({"saturation=1"}), 0.1);
  EXPECT_DOUBLE_EQ(of({"secondary-estimate=s.npy", "estimate-uncertainty=0.01"}), 0.01);
  io::write_mat("s.mat", "paths", {paths.array(), 16000, 0.02});
  EXPECT_DOUBLE_EQ(of({"secondary-estimate=s.mat"}), 0.02);
}

TEST_F(Uncertainty, IsAnEffortThatAnUnguardedNewtonIgnores) {
  const double exact = final_db(run({}));
  EXPECT_EQ(final_db(run({"estimate-uncertainty=0.3", "optimizer=newton:guard=false"})), exact);
  const double doubted = final_db(run({"estimate-uncertainty=0.3"}));
  EXPECT_LT(doubted, exact - 1);
  EXPECT_NEAR(final_db(run({"optimizer=newton:guard=false,effort=0.036"})), doubted, 0.01);
}

// On a tone, a cost of β·y² leaves the share β/(|S|² + β) of the disturbance.
TEST_F(Uncertainty, AnEffortCostsAToneOnlyWhatTheoryGives) {
  FirMatrix path(1, 1, 512);
  path.values[40] = 2;
  const StudyResult result = run_settings(
      "anc", {"primary=" + save_npy("p.npy", delayed(path, 100)),
              "secondary=" + save_npy("s.npy", path), "rate=16000", "noise=tones:hertz=100,hiss=0",
              "seconds=4", "optimizer=newton:guard=false,effort=0.004"});
  EXPECT_NEAR(final_db(result), 20 * std::log10(1.004 / 0.004), 1);
}

TEST_F(Uncertainty, NewtonForgetsThePastWhenThePrimaryPathChanges) {
  const std::vector<std::string> change{
      "seconds=5", "change-at=3",
      "primary-after=" + save_npy("p.npy", delayed(synthetic_primary_paths(3, 1), 7)),
      "primary-axes=mic,source,tap"};
  std::vector<std::string> unguarded = change;
  unguarded.emplace_back("optimizer=newton:guard=false");
  EXPECT_GT(final_db(run(change)), final_db(run(unguarded)) + 6);
}

using UncertaintyRecordings = AncRecordings;

double worst_second_db(const StudyResult& result, Index first, Index last) {
  double worst = report::segment_total(result.outcomes[0], first).reduction_db();
  for (Index second = first; second < last; ++second)
    worst = std::min(worst, report::segment_total(result.outcomes[0], second).reduction_db());
  return worst;
}

TEST_F(UncertaintyRecordings, AnExactEstimateCostsNothingOnADrill) {
  EXPECT_GT(worst_second_db(
                run_on("paper_4x4x4", "Handheld drill", {"algorithm=newton", "seconds=6"}), 1, 6),
            33);
}

// One sample of delay turns the highest frequencies by more than 90 degrees.
TEST_F(UncertaintyRecordings, NewtonBacksOffWhereTheEstimateIsWorseThanStated) {
  const StudyResult result =
      run_on("rig_1x4x4", "Aircraft", {"algorithm=newton", "estimate-delay=1", "seconds=8"});
  ASSERT_FALSE(result.diverged());
  EXPECT_GT(final_db(result), 6);
}

TEST_F(UncertaintyRecordings, NewtonHoldsWhenAToneGivesWayToNoise) {
  const std::string duct = data("paths/duct/");
  const StudyResult result = run_settings(
      "anc", {"noise=tones:hertz=100,hiss=0,level=0.1", "noise-after=aircraft:level=0.1",
              "seconds=8", "primary=" + duct + "Pz1.mat", "secondary=" + duct + "Sz.mat",
              "rate=16000", "algorithm=newton"});
  ASSERT_FALSE(result.diverged());
  EXPECT_GT(worst_second_db(result, 0, 8), 6);
}

}  // namespace
}  // namespace antiphase::test
