#include <cmath>

#include "report/summary.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class Anc : public WithFolder {
 protected:
  // A rig of its own for each seed: delayed, decaying paths, with the primary one later.
  static void save_rig(Index seed, double primary_gain, double secondary_gain) {
    Random random(seed);
    const Index mics = uniform(random, 1, 3);
    const Index delay = uniform(random, 2, 100);
    const auto paths = [&](Index inputs, Index first, double gain) {
      FirMatrix filters = random_filters(random, mics, inputs, first + 40);
      for (Index i = 0; i < std::ssize(filters.values); ++i) {
        const auto age = static_cast<double>(i % filters.taps - first);
        filters.values[i] *= age < 0 ? 0 : gain * std::exp(-age / 8);
      }
      return filters;
    };
    save_npy("p.npy", paths(1, delay + 30, primary_gain));
    save_npy("s.npy", paths(mics + 1, delay, secondary_gain));
  }

  static StudyResult run_rig(std::vector<std::string> settings) {
    settings.insert(settings.begin(),
                    {"primary=p.npy", "secondary=s.npy", "rate=8000", "seconds=4", "taps=128"});
    return run_settings("anc", settings);
  }
};

TEST_F(Anc, TheDefaultStepIsWithin3DecibelsOfTheBestOnRandomRigs) {
  for (Index seed = 0; seed < 12; ++seed) {
    save_rig(seed, 1, 1);
    const std::string noise =
        std::vector{"noise=aircraft", "noise=helicopter", "noise=traffic"}[seed % 3];
    const std::string algorithm = seed % 2 == 0 ? "algorithm=nlms" : "algorithm=lms";
    const StudyResult chosen = run_rig({noise, algorithm});
    ASSERT_FALSE(chosen.diverged());
    std::string steps = "step=0";
    for (int power = -10; power <= 8; ++power)
      steps += fmt::format("|{}", chosen.cases[0].step() * std::pow(1.3, power));
    const StudyResult sweep = run_rig({noise, algorithm, steps});
    const Score& best = sweep.outcomes[report::ranking(sweep)[0]].scores[0];
    EXPECT_GT(chosen.outcomes[0].scores[0].whole.reduction_db(), best.whole.reduction_db() - 3)
        << seed;
    EXPECT_GT(final_db(chosen), best.last.reduction_db() - 3) << seed;
  }
}

TEST_F(Anc, TheLibraryRunsAnExperimentInOneCall) {
  Experiment experiment;
  experiment.noise = "traffic";
  EXPECT_GT(run(experiment).outcomes[0].pooled().whole.reduction_db(), 10);
}

TEST_F(Anc, DefaultsDoNotDependOnUnits) {
  for (const std::string algorithm : {"algorithm=nlms", "algorithm=lms"}) {
    save_rig(1, 1, 1);
    const double expected = final_db(run_rig({algorithm}));
    EXPECT_GT(expected, 6);
    for (const double scale : {1e-4, 1e3}) {
      save_rig(1, 1 / scale, scale);
      EXPECT_NEAR(final_db(run_rig({algorithm, fmt::format("noise=aircraft:level={}", scale)})),
                  expected, 0.3);
    }
  }
}

TEST_F(Anc, AdamsDefaultStepIsNearItsBest) {
  const StudyResult result =
      run_settings("anc", {"channels=1x2x2", "optimizer=adam", "step=auto|1e-6|3e-6|1e-5"});
  for (const Outcome& other : result.outcomes)
    EXPECT_GT(result.outcomes[0].pooled().whole.reduction_db(),
              other.pooled().whole.reduction_db() - 1);
}

TEST_F(Anc, TheDefaultStepSuitsBlocksAndAdam) {
  save_rig(2, 1, 30);
  EXPECT_GT(final_db(run_rig({"block=256"})), 5);
  EXPECT_GT(final_db(run_rig({"block=32", "optimizer=adam"})), 5);
}

TEST_F(Anc, ADefaultStepThatFailsLateIsReplaced) {
  save_rig(3, 1, 1);
  // The trial runs hear the loud white noise. The quieter tone after it needs a far smaller step.
  Random random(5);
  Signal noise = random_signal(random, 400000, 1);
  for (Index t = 250000; t < noise.frames; ++t)
    noise(t, 0) = std::sin(0.3 * static_cast<double>(t));
  const StudyResult late = run_rig({"reference=" + save_npy("x.npy", noise), "seconds=50"});
  EXPECT_FALSE(late.diverged());
  EXPECT_GT(final_db(late), 10);
  EXPECT_LT(late.cases[0].step(), run_rig({"reference=x.npy", "seconds=25"}).cases[0].step());
}

TEST_F(Anc, ADefaultStepThatMakesItLouderIsLowered) {
  save_rig(3, 1, 1);
  const StudyResult result =
      run_rig({"noise=tones:level=6000", "loss=sum(log(1+e^2))/2", "block=32", "seconds=1"});
  EXPECT_GT(result.outcomes[0].pooled().whole.reduction_db(), -1);
}

TEST_F(Anc, TheEstimateAndNotTheTruePathSteersLearning) {
  Random random(6);
  const Problem problem = random_problem(random, {2, 3, 4, 11, 9, 500}, false);
  Signal errors;
  const StudyResult result =
      run_settings("anc", settings_of(problem, {"algorithm=McFxLMS"}), &errors);
  expect_same({errors, result.detail->weights}, textbook_fxlms(problem), 1e-9);
}

TEST_F(Anc, SilenceAndDcGiveFiniteResults) {
  save_rig(4, 1, 1);
  for (const double level : {0.0, 1.0}) {
    Signal constant(5000, 1);
    std::ranges::fill(constant.values, level);
    const StudyResult result = run_rig({"reference=" + save_npy("x.npy", constant)});
    EXPECT_FALSE(result.diverged());
    EXPECT_FALSE(result.detail->weights.values.empty());
    EXPECT_THAT(report::summary_json(result), Not(HasSubstr("null")));
  }
}

TEST_F(Anc, TrialsDoNotDependOnThreadsOrEngines) {
  const std::vector<std::string> base{"channels=1x2x3", "seconds=0.1", "taps=16",
                                      "trials=5",       "step=0.01",   "precision=float64"};
  const auto scores = [&](const std::string& extra) {
    std::vector<std::string> settings = base;
    settings.push_back(extra);
    const StudyResult result = run_settings("anc", settings);
    std::vector<double> errors;
    for (const Score& score : result.outcomes[0].scores) errors.push_back(score.whole.error);
    return errors;
  };
  const std::vector<double> expected = scores("threads=1");
  EXPECT_NE(expected[0], expected[1]);
  EXPECT_EQ(scores("threads=3"), expected);
  EXPECT_LT(relative_error(scores("engine=autograd"), expected), 1e-9);
}

TEST_F(Anc, RefusesInputsThatDoNotFit) {
  save_npy("p.npy", Array{{2, 1, 3}, {1, 2, 3, 4, 5, 7}});
  save_npy("s.npy", Array{{1, 2, 3}, {1, 2, 3, 4, 5, 7}});
  save_wav("x.wav", Signal(100, 3), 48000);
  const auto why = [](const std::vector<std::string>& settings) {
    return refusal([&] { run_settings("anc", settings); });
  };
  EXPECT_THAT(why({"reference=x.wav", "primary=s.npy", "secondary=s.npy"}),
              AllOf(HasSubstr("s.npy stores no sample rate"), HasSubstr("--rate")));
  EXPECT_THAT(why({"primary=p.npy", "secondary=s.npy", "rate=100"}),
              HasSubstr("p.npy has 2 mics, but s.npy has 1"));
  EXPECT_THAT(why({"reference=x.wav"}), HasSubstr("x.wav has 3 channels"));
  EXPECT_THAT(why({"primary=p.npy"}), HasSubstr("Add --secondary"));
  EXPECT_THAT(why({"optimizer=newton", "engine=both"}), HasSubstr("Only autograd can run this"));
  EXPECT_THAT(why({"channels=200x200x2", "taps=200000"}), HasSubstr("memory"));
  EXPECT_THAT(why({"algorithm=nlsm"}), HasSubstr("Did you mean"));
}

}  // namespace
}  // namespace antiphase::test
