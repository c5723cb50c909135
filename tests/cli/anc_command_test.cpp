#include "support/command.hpp"

namespace antiphase::test {
namespace {

using AncCommand = CommandTest;

TEST_F(AncCommand, RunsWithNoInputsAndWritesEveryResult) {
  ASSERT_EQ(antiphase("anc --seconds 2"), 0) << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("synthetic aircraft"),
                             HasSubstr("4 mics x 4 sources x 64 taps"), HasSubstr("mic 4")));
  const std::string folder = "results/anc-001";
  const auto figures = summary(folder);
  EXPECT_EQ(figures["engine"], "kernel");
  EXPECT_EQ(figures["device"], "cpu");
  EXPECT_EQ(figures["inputs"]["reference"], "synthetic aircraft noise");
  EXPECT_EQ(figures["samples"], 32000);
  EXPECT_GT(figures["reduction_db"], 5);
  EXPECT_GT(figures["adapt_seconds"], 0);
  EXPECT_EQ(error_wav(folder).values.size(), 4 * 32000);
  EXPECT_THAT(io::parse_npy("", io::read_file(folder + "/weights.npy")).shape,
              ElementsAre(4, 4, 512));
  const std::string page = io::read_file(folder + "/report.html");
  for (const char* plot : {"waveform", "learning-curve", "per-second", "spectra", "weights"}) {
    EXPECT_THAT(page, HasSubstr(io::read_file(fmt::format("{}/{}.svg", folder, plot))));
  }
  EXPECT_THAT(page, AllOf(HasSubstr("synthetic"), Not(HasSubstr("src=")), Not(HasSubstr("href="))));
}

TEST_F(AncCommand, ComparesTheEngines) {
  ASSERT_EQ(antiphase("anc --seconds 0.2 --channels 2x3x5 --engine both --out o"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("largest difference"));
  EXPECT_GT(summary("o")["engines"]["largest_difference"], 0);
  EXPECT_LT(summary("o")["engines"]["largest_difference"], 1e-4);
}

TEST_F(AncCommand, ItsExperimentFileRepeatsTheRunFromAnywhere) {
  Random random(51);
  save_wav("a \"noise\" <é>.wav", random_signal(random, 9000, 1), 22050);
  ASSERT_EQ(antiphase("anc --reference a*.wav --taps 40 --l2 0.01 --out first"), 0) << printed;
  ASSERT_EQ(shell("cd first && antiphase run experiment.toml --out ../second"), 0) << printed;
  for (const std::string name : {"/error.wav", "/weights.npy", "/curve.csv", "/experiment.toml"}) {
    EXPECT_EQ(io::read_file("first" + name), io::read_file("second" + name)) << name;
  }
  ASSERT_EQ(antiphase("run first/experiment.toml --mu 0 --out third"), 0) << printed;
  EXPECT_NEAR(summary("third")["reduction_db"], 0, 1e-5);
}

TEST_F(AncCommand, DivergenceGivesStatus3FiniteResultsAndAStepThatWorks) {
  for (const std::string flags :
       {"--step 0.2", "--step 1e30", "--step 0.2 --engine autograd --block 4"}) {
    ASSERT_EQ(antiphase("anc --seconds 1 --out o --overwrite " + flags), 3) << printed;
    const auto figures = summary("o");
    EXPECT_THAT(printed,
                HasSubstr(fmt::format("Try --step {:g}", figures["working_step"].get<double>())));
    EXPECT_LT(figures["samples"], 16000);
    EXPECT_EQ(error_wav("o").frames, figures["samples"]);
    EXPECT_EQ(shell(R"(grep -liE '\b(nan|inf|null)\b' o/*.{json,csv,html,svg})"), 1) << printed;
    EXPECT_EQ(antiphase("run o/experiment.toml --out again --overwrite --step " +
                        figures["working_step"].dump()),
              0);
  }
}

TEST_F(AncCommand, NeverOverwritesUnlessAsked) {
  ASSERT_EQ(antiphase("anc --seconds 0.1 --out o"), 0);
  const std::string first = io::read_file("o/summary.json");
  save("o/notes.txt", "mine");
  EXPECT_EQ(antiphase("anc --seconds 0.2 --out o"), 2);
  EXPECT_THAT(printed, HasSubstr("--overwrite"));
  EXPECT_EQ(antiphase("anc --reference missing.wav --out o --overwrite"), 2);
  EXPECT_EQ(io::read_file("o/summary.json"), first);
  EXPECT_EQ(antiphase("anc --seconds 0.2 --out o --overwrite"), 0);
  EXPECT_EQ(summary("o")["samples"], 3200);
  EXPECT_EQ(io::read_file("o/notes.txt"), "mine");
  EXPECT_EQ(antiphase("anc --weights o/weights.npy --out o --overwrite"), 2);
  EXPECT_THAT(printed, HasSubstr("its own input"));
  save("experiment.toml", "seconds = 0.1");
  EXPECT_EQ(antiphase("run experiment.toml --out . --overwrite"), 2);
  EXPECT_EQ(shell("flock o antiphase anc --seconds 0.1 --out o --overwrite"), 2);
  EXPECT_THAT(printed, HasSubstr("Another run"));
}

TEST_F(AncCommand, BadUsageGivesStatus2AndLeavesNothing) {
  save("file", "x");
  for (const char* arguments :
       {"", "anc --tapz 3", "anc --taps 0", "anc --step -1", "anc --step nan", "anc --engine gpu",
        "anc --optimizer adam:beta1=2", "anc --out file/o", "anc --seconds 1e-9",
        "run missing.toml"}) {
    EXPECT_EQ(antiphase(arguments), 2) << arguments << printed;
    EXPECT_FALSE(std::filesystem::exists("results/anc-001")) << arguments;
  }
}

TEST_F(AncCommand, ListAndHelpNameTheComponents) {
  for (const char* arguments : {"list", "anc --help"}) {
    EXPECT_EQ(antiphase(arguments), 0);
    EXPECT_THAT(printed, AllOf(HasSubstr("nlms"), HasSubstr("adam"), HasSubstr("helicopter")));
  }
}

}  // namespace
}  // namespace antiphase::test
