#include "setup/case.hpp"
#include "study/plan_file.hpp"
#include "support/closed_loop.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using OneAnswer = CommandTest;

std::vector<double> errors_of(const Outcome& outcome) {
  std::vector<double> errors(outcome.scores.size());
  std::ranges::transform(outcome.scores, errors.begin(),
                         [](const Score& score) { return score.whole.error; });
  return errors;
}

// The trial runs see ten seconds around the loudest noise. The secondary path grows louder later.
TEST_F(OneAnswer, AFailedDefaultStepIsLoweredAloneInAComparisonAndInShards) {
  Random random(331);
  Signal noise = random_signal(random, 200'000, 1);
  for (Index t = 0; t < 4096; ++t) noise(t, 0) *= 1.1;
  save_npy("x.npy", noise);
  save_npy("p.npy", Array{{4}, {0, 0, 1, 0.5}});
  save_npy("s.npy", Array{{2}, {0, 1}});
  save_npy("louder.npy", Array{{2}, {0, 16}});
  const std::string run =
      "anc --reference x.npy --primary p.npy --secondary s.npy --secondary-after louder.npy "
      "--change-at 22 --rate 8000 --taps 8 --algorithm ";
  ASSERT_EQ(antiphase(run + "nlms --out alone"), 0) << printed;
  const auto alone = summary("alone");
  ASSERT_THAT(alone["notes"].dump(), HasSubstr("ran again"));

  ASSERT_EQ(antiphase(run + "nlms,lms --out both"), 0) << printed;
  for (const char* shard : {"1/2", "2/2"})
    ASSERT_EQ(antiphase(run + "nlms,lms --out shards --shard " + shard), 0) << printed;
  ASSERT_EQ(antiphase("merge shards"), 0) << printed;
  EXPECT_EQ(io::read_file("shards/results.csv"), io::read_file("both/results.csv"));
  const auto cases = summary("both")["cases"];
  const auto& compared = cases[cases[0]["name"] == "nlms" ? 0 : 1];
  for (const char* key : {"step", "reduction_db", "diverged"})
    EXPECT_EQ(compared[key], alone[key]) << key;

  // Stops after each job, and goes on from the files.
  struct Impatient : Observer {
    void progress(double /*fraction*/, double /*reduction_db*/) override { ++chunks; }
    bool wants_stop() override { return chunks > 20; }
    Index chunks = 0;
  };
  const Checkpoint checkpoint("checkpoint");
  Plan plan = parse_plan("alone/experiment.toml", io::read_file("alone/experiment.toml"));
  plan.override_with({{&find_setting("step"), {"auto"}}});
  checkpoint.create(Study::plan(prepare(plan.expand())));
  for (Index stops = 0;; ++stops) {
    try {
      Impatient observer;
      const StudyResult resumed = Study(checkpoint.load({}), observer, &checkpoint).run();
      EXPECT_GT(stops, 0);
      EXPECT_EQ(resumed.cases[0].step(), alone["step"]);
      EXPECT_EQ(resumed.outcomes[0].pooled().whole.reduction_db(), alone["reduction_db"]);
      break;
    } catch (const Interrupted&) {
      ASSERT_LT(stops, 100);
    }
  }
}

TEST_F(OneAnswer, CasesThatShareASearchGetTheStepsThatTheyGetAlone) {
  Random random(332);
  const Signal far = random_signal(random, 4000, 2);
  Signal echo = textbook_convolve(random_filters(random, 1, 2, 9), far);
  for (double& value : echo.values) value += 1.5;
  const auto steps = [&](const std::string& model, const std::string& loss,
                         const std::string& optimizer) {
    return Study::plan(cases_of("cancel", {"reference=" + save_npy("x.npy", far),
                                           "mixture=" + save_npy("d.npy", echo), "taps=12",
                                           "normalize-references=true", "model=" + model,
                                           "loss=" + loss, "optimizer=" + optimizer}))
        .cases;
  };
  for (const Case& one : steps("volterra|fir", "huber|squared:normalize=true", "adam|sgd")) {
    const Experiment asked = one.settled();
    EXPECT_EQ(one.step(), steps(asked.model, asked.loss, asked.optimizer)[0].step()) << one.name;
  }
}

class Trials : public WithFolder {
 protected:
  StudyResult run(const std::vector<std::string>& settings) {
    return run_settings("anc", settings_of(problem, settings));
  }

  Random random{333};
  Problem problem = random_problem(random, {2, 3, 4, 9, 7, 500}, false);
};

TEST_F(Trials, EachDrawsItsOwnErrorInTheEstimate) {
  for (const char* engine : {"engine=kernel", "engine=autograd"}) {
    const StudyResult result = run({"estimate-error=0.3", "trials=3", engine});
    const std::vector<double> errors = errors_of(result.outcomes[0]);
    ASSERT_EQ(errors.size(), 3);
    EXPECT_EQ(errors[0], errors_of(run({"estimate-error=0.3", engine}).outcomes[0])[0]);
    for (const Index trial : {1, 2}) {
      Problem drawn = problem;
      drawn.estimate = setup_of_trial(result.cases[0], trial).filter.estimate;
      EXPECT_NEAR(energy(textbook_fxlms(drawn).error.values) / errors[trial], 1, 1e-9);
      EXPECT_GT(std::abs(errors[trial] / errors[trial - 1] - 1), 1e-6);
    }
  }
}

TEST_F(Trials, RebuiltReferencesAndAWeightingUseTheTrialsEstimate) {
  const auto errors = [&](const std::string& one, const std::string& other) {
    return errors_of(run({"estimate-error=0.1", "control=hybrid", "step=0.001", "weighting=A",
                          "rate=8000", one, other})
                         .outcomes[0]);
  };
  EXPECT_NEAR(errors("seed=0", "trials=2")[1] / errors("seed=2654435761", "trials=1")[0], 1, 1e-9);
}

TEST_F(Trials, EachDrawsItsOwnProbe) {
  const std::vector<double> errors =
      errors_of(run({"online-modelling=-10", "trials=2"}).outcomes[0]);
  ASSERT_EQ(errors.size(), 2);
  EXPECT_NE(errors[0], errors[1]);
  EXPECT_EQ(errors[0], errors_of(run({"online-modelling=-10"}).outcomes[0])[0]);
}

TEST_F(Trials, IdenticalOnesRunOnce) {
  for (const char* error : {"estimate-error=0", "same-estimate=true"}) {
    const StudyResult result = run({"trials=5", "estimate-error=0.1", error});
    EXPECT_EQ(result.outcomes[0].scores.size(), 1);
    EXPECT_THAT(result.cases[0].notes, testing::Contains(HasSubstr("5 trials would be identical")));
  }
}

TEST(Format1, OnlyAFileThatARunSavedKeepsTheOldDefaults) {
  const auto experiment = [](const std::string& text) {
    return parse_plan("e.toml", text).expand()[0].experiment;
  };
  const std::string saved = format_plan(settled(cases_of("anc", {"seconds=0.1"})));
  const std::string old = "format = 1" + saved.substr(saved.find('\n'));
  EXPECT_EQ(experiment(old).offsets, "keep");
  EXPECT_EQ(experiment(old).length, "shortest");
  EXPECT_EQ(experiment(old).same_estimate, "true");
  for (const std::string& text : {saved, std::string("taps = 8"), std::string("format = 1")})
    EXPECT_EQ(experiment(text).offsets, "") << text;
  EXPECT_TRUE(same_request(old, saved));
  EXPECT_TRUE(same_request(old, format_plan(parse_plan("e.toml", old).expand())));
  EXPECT_FALSE(same_request(old, saved + "offsets = \"remove\"\n"));
}

}  // namespace
}  // namespace antiphase::test
