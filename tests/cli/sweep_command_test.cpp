#include "io/mat.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

class SweepCommand : public CommandTest {
 protected:
  int run_shipped(const std::string& name, const std::string& flags = "") {
    return antiphase(fmt::format("run '{}/data/experiments/{}.toml' --out {} {}",
                                 ANTIPHASE_SOURCE_DIR, name, name, flags));
  }

  static nlohmann::json case_named(const std::string& folder, const std::string& name) {
    const auto cases = summary(folder)["cases"];
    const auto found = std::find_if(cases.begin(), cases.end(),
                                    [&](const auto& one) { return one["name"] == name; });
    return found == cases.end() ? nlohmann::json() : *found;
  }
};

TEST_F(SweepCommand, RobustLossesConvergeWhereMcFxLmsDiverges) {
  ASSERT_EQ(run_shipped("impulsive"), 0) << printed;
  EXPECT_GE(case_named("impulsive", "McFxLMS")["diverged_trials"], 6);
  EXPECT_THAT(printed, HasSubstr("of 8 diverged"));
  for (const char* name : {"Huber", "logarithmic", "correntropy", "typed"}) {
    EXPECT_EQ(case_named("impulsive", name)["diverged"], false) << name;
    EXPECT_GT(case_named("impulsive", name)["final_reduction_db"], 10) << name;
  }
}

TEST_F(SweepCommand, AnfisBeatsTheBestLinearFilterBy6DecibelsOnDistortedNoise) {
  ASSERT_EQ(run_shipped("nonlinear"), 0) << printed;
  const auto scored = [](const std::string& name) {
    return case_named("nonlinear", name)["scored_reduction_db"].get<double>();
  };
  const double linear =
      std::max({scored("FIR"), scored("FIR, Newton"),
                case_named("nonlinear", "FIR")["bound"]["scored_reduction_db"].get<double>()});
  EXPECT_GT(scored("ANFIS"), linear + 6);
  for (const char* name : {"Volterra", "functional link", "perceptron"})
    EXPECT_GT(scored(name), linear + 3) << name;
}

TEST_F(SweepCommand, EveryOptimizerWorksAtItsDefaultStep) {
  ASSERT_EQ(run_shipped("optimizers", "--trials 1"), 0) << printed;
  const auto cases = summary("optimizers")["cases"];
  EXPECT_EQ(cases.size(), 6);
  const double plain = case_named("optimizers", "sgd")["final_reduction_db"];
  EXPECT_GT(plain, 8);
  for (const auto& one : cases) EXPECT_GT(one["final_reduction_db"], plain - 3) << one["name"];
}

TEST_F(SweepCommand, EveryRegularizerSparesTheSources) {
  ASSERT_EQ(run_shipped("regularizers"), 0) << printed;
  const auto cases = summary("regularizers")["cases"];
  ASSERT_EQ(cases[0]["name"], "none");
  for (size_t i = 1; i < cases.size(); ++i)
    EXPECT_LT(cases[i]["output_power"], cases[0]["output_power"]) << cases[i]["name"];
}

TEST_F(SweepCommand, ThePapersExperimentsRun) {
  ASSERT_EQ(run_shipped("anc-paper"), 0) << printed;
  EXPECT_GT(case_named("anc-paper", "McFxNLMS, synthetic aircraft")["final_reduction_db"], 5);
  ASSERT_EQ(run_shipped("echo-paper", "--trials 2"), 0) << printed;
  EXPECT_EQ(summary("echo-paper")["cases"].size(), 12);
}

TEST_F(SweepCommand, ShardsMergeIntoTheUnshardedResult) {
  for (const std::string sweep :
       {"anc --channels 1x2x2 --seconds 0.2 --taps 99 --trials 20 --block 16 --step auto,0.001,50 "
        "--optimizer sgd --optimizer adam",
        "cancel --algorithm lms --trials 100"}) {
    ASSERT_EQ(shell("rm -rf whole parts apart; antiphase " + sweep + " --threads 1 --out whole"), 0)
        << printed;
    ASSERT_EQ(shell(fmt::format("antiphase {0} --shard 3/3 --out parts & antiphase {0} --shard 1/3 "
                                "--out parts && wait $!",
                                sweep)),
              0)
        << printed;
    EXPECT_EQ(antiphase("merge parts"), 2);
    EXPECT_THAT(printed, HasSubstr("lacks shard 2 of 3"));
    EXPECT_EQ(antiphase(sweep + " --seed 9 --shard 2/3 --out parts"), 2);
    ASSERT_EQ(antiphase(sweep + " --shard 2/3 --out apart"), 0) << printed;
    ASSERT_EQ(antiphase("merge apart parts"), 0) << printed;
    EXPECT_EQ(shell("diff -rq whole apart -x summary.json -x report.html -x experiment.toml -x "
                    "weights.mat -x weights.pt"),
              0)
        << printed;
  }
}

TEST_F(SweepCommand, ShardsOfOtherDataOrOfAnotherSweepNeverMerge) {
  const std::string sweep = "anc --channels 1x1x1 --seconds 0.1 --step 0,0.001 --weights w.npy ";
  for (const auto& [weight, flags] :
       {std::pair{1.0, "--shard 1/2 --out a"}, {-1.0, "--shard 2/2 --out b"}}) {
    save_npy("w.npy", Array{{2}, {weight, 0}});
    ASSERT_EQ(antiphase(sweep + flags), 0) << printed;
  }
  EXPECT_EQ(antiphase("merge b a"), 2);
  EXPECT_THAT(printed, HasSubstr("other input files"));
  std::filesystem::remove("a/checkpoint/manifest.cbor");
  EXPECT_EQ(antiphase(sweep + "--seed 2 --shard 2/2 --out a"), 2);
  EXPECT_THAT(printed, HasSubstr("earlier run"));
}

TEST_F(SweepCommand, TheComparisonReportLoadsInChromium) {
  if (shell("command -v chromium") != 0) GTEST_SKIP() << "Chromium is not installed";
  save("e.toml",
       "seconds = 0.5\ntrials = 3\nstep = [0.001, 0.01]\n[[variant]]\nname = '<img src=x "
       "onerror=document.title=1>'\n");
  ASSERT_EQ(antiphase("run e.toml --out o"), 0) << printed;
  // A script added to a copy reports what the browser made of the page.
  save("probe.html", io::read_file("o/report.html") + R"(<script>
    const drawn = tag => [...document.querySelectorAll('svg ' + tag)].filter(shape => shape.getBBox().width > 400).length;
    document.body.textContent = `lines=${drawn('polyline')} bands=${drawn('polygon')} images=${document.images.length}`;</script>)");
  ASSERT_EQ(shell("timeout 120 chromium --headless --no-sandbox --disable-gpu "
                  "--user-data-dir=profile --dump-dom probe.html"),
            0)
      << printed;
  EXPECT_THAT(printed, HasSubstr("lines=2 bands=2 images=0"));
}

TEST_F(SweepCommand, EveryExportHoldsTheSameWeights) {
  ASSERT_EQ(antiphase("anc --channels 2x3x4 --taps 130 --seconds 1 --out a"), 0) << printed;
  const Array weights = io::parse_npy("", io::read_file("a/weights.npy"));
  EXPECT_EQ(io::read_mat("a/weights.mat", "").array.values, weights.values);
  for (const std::string file : {"weights.mat", "weights.pt"}) {
    ASSERT_EQ(antiphase("anc --channels 2x3x4 --noise traffic --seconds 0.2 --freeze --out b "
                        "--overwrite --weights a/" +
                        file),
              0)
        << printed;
    EXPECT_EQ(io::read_file("b/weights.npy"), io::read_file("a/weights.npy"));
    EXPECT_GT(summary("b")["reduction_db"], 5);
    EXPECT_EQ(antiphase("anc --channels 2x3x4 --rate 8000 --weights a/" + file), 2);
    EXPECT_THAT(printed, HasSubstr("is for 16000 Hz"));
  }
  // By default torch.load refuses any function of torch.jit.
  EXPECT_THAT(io::read_file("a/weights.pt"), Not(HasSubstr("torch.jit")));
  save("show.c",
       "#include <stdio.h>\n#include \"a/weights.h\"\nint main(void) { printf(\"%d %.9g\", "
       "ANTIPHASE_TAPS, antiphase_weights[2][1][96]); }\n");
  ASSERT_EQ(shell(ANTIPHASE_COMPILER " -x c -Wall -Werror show.c -o show && ./show"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr(fmt::format("130 {:.9g}", weights.values[5 * 130 + 96])));
}

TEST_F(SweepCommand, ATrainedAnfisIsEvaluatedFrozenOnOtherTrials) {
  ASSERT_EQ(antiphase("cancel --echo saturating --model anfis:layout=before --out a"), 0)
      << printed;
  ASSERT_EQ(antiphase("cancel --echo saturating --model anfis:layout=before --weights a/weights.pt "
                      "--freeze --seed 2 --trials 3 --score-from 0 --out b"),
            0)
      << printed;
  EXPECT_GT(summary("b")["erle_db"], 18);
}

}  // namespace
}  // namespace antiphase::test
