#include "study/plan_file.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

std::vector<std::string> names(const Plan& plan) {
  const auto cases = plan.expand();
  std::vector<std::string> all(cases.size());
  std::ranges::transform(cases, all.begin(), &NamedExperiment::name);
  return all;
}

std::string why(const std::string& text) {
  return refusal([&] { parse_plan("e.toml", text).expand(); });
}

constexpr const char* kSweep = R"(
step = [0.1, 0.2]
reference = "in/x.wav:2"
weighting = "A"
[[variant]]
name = "plain"
[[variant]]
name = "other"
lr = 1
optimizer = ["adam", "rmsprop"]
)";

TEST(Plan, SweepsListsWithinVariants) {
  const Plan plan = parse_plan("/lab/e.toml", kSweep);
  EXPECT_THAT(names(plan),
              ElementsAre("plain, step=0.1", "plain, step=0.2", "other, adam", "other, rmsprop"));
  const Experiment last = plan.expand().back().experiment;
  EXPECT_EQ(last.step, 1);
  EXPECT_EQ(last.reference, "/lab/in/x.wav:2");
  EXPECT_EQ(last.weighting, "A");
}

TEST(Plan, FlagsWinOverTheFileAndItsVariants) {
  Plan plan = parse_plan("e.toml", kSweep);
  plan.override_with({{&find_setting("algorithm"), {"lms"}},
                      {&find_setting("step"), {"auto"}},
                      {&find_setting("noise"), {"white"}}});
  EXPECT_THAT(names(plan), ElementsAre("plain", "other"));
  Experiment expected;
  expected.noise = "white";
  expected.algorithm = "lms";
  expected.weighting = "A";
  EXPECT_EQ(plan.expand()[1].experiment, expected);
}

TEST(Plan, AVariantsPresetDoesNotCancelAFlag) {
  Plan plan = parse_plan("e.toml", "[[variant]]\nalgorithm = 'lms'");
  plan.override_with({{&find_setting("optimizer"), {"adam"}}});
  EXPECT_EQ(plan.expand()[0].experiment.optimizer, "adam");
}

TEST(Sweep, EachCaseGetsTheStepThatItWouldGetAlone) {
  const auto steps = [](const std::string& algorithms, const std::string& regularizers) {
    const auto cases =
        Study::plan(cases_of("anc", {"seconds=0.5", "eps=1e-3", "algorithm=" + algorithms,
                                     "regularizer=" + regularizers}))
            .cases;
    return std::pair(cases.front().step(), cases.back().step());
  };
  EXPECT_EQ(steps("nlms|lms", "l2:weight=50|none"),
            std::pair(steps("nlms", "l2:weight=50").first, steps("lms", "none").first));
}

TEST(Plan, WritesWhatItReads) {
  const auto cases = parse_plan("/lab/e.toml", kSweep).expand();
  const auto again = parse_plan("/elsewhere/e.toml", format_plan(cases)).expand();
  ASSERT_EQ(again.size(), cases.size());
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_TRUE(again[i].name == cases[i].name && again[i].experiment == cases[i].experiment) << i;
}

TEST(Plan, NamesTheLineOfEachMistake) {
  EXPECT_THAT(why("taps = 3\noptimiser = 'adam'"),
              AllOf(HasSubstr("e.toml, line 2"), HasSubstr("Did you mean 'optimizer'?")));
  EXPECT_THAT(why("[[variant]]\ntaps = 2.5"),
              AllOf(HasSubstr("line 2"), HasSubstr("whole number")));
  EXPECT_THAT(why("taps = "), HasSubstr("line 1"));
  EXPECT_THAT(why("step = 1\nmu = 2"), HasSubstr("a second time"));
  EXPECT_THAT(why("step = []"), HasSubstr("empty"));
  EXPECT_THAT(why("[filter]\ntaps = 2"), HasSubstr("[[variant]]"));
  EXPECT_THAT(why("format = 3"), HasSubstr("newer"));
  std::string huge;
  for (const char* key : {"taps", "step", "l1", "l2", "block", "seed"})
    huge += fmt::format("{} = [1, 2, 3, 4, 5, 6, 7, 8, 9]\n", key);
  EXPECT_THAT(why(huge), HasSubstr("more than 10000 cases"));
}

TEST(Sweep, StepsInOneBatchGiveWhatEachGivesAlone) {
  for (const std::string optimizer : {"optimizer=sgd:momentum=0.5", "optimizer=adam"}) {
    const auto run = [&](const std::string& steps) {
      return run_settings(
          "anc", {"channels=2x1x3", "seconds=0.03", "taps=16", "trials=2", "precision=float64",
                  "engine=autograd", optimizer, "step=" + steps});
    };
    const StudyResult sweep = run("0.0001|1000|0.003");
    EXPECT_EQ(plan_batches(sweep.cases).size(), 1);
    EXPECT_EQ(sweep.outcomes[1].stable_trials(), 0);
    EXPECT_FALSE(sweep.diverged());
    for (const auto& [index, step] : {std::pair{0, "0.0001"}, {2, "0.003"}}) {
      EXPECT_NEAR(
          sweep.outcomes[index].scores[1].whole.error / run(step).outcomes[0].scores[1].whole.error,
          1, 1e-9);
    }
  }
}

}  // namespace
}  // namespace antiphase::test
