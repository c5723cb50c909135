#include "antiphase/experiment/study.hpp"
#include "setup/case.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

Experiment short_run() {
  Experiment experiment;
  experiment.channels = "1x1x1";
  experiment.seconds = 0.05;
  experiment.step = 0.01;
  return experiment;
}

template <class Field, class Value>
std::string why(Field Experiment::* field, Value value) {
  Experiment experiment = short_run();
  experiment.*field = value;
  return refusal([&] { run(experiment); });
}

TEST(Validation, TheLibraryChecksWhatTheFlagsDo) {
  EXPECT_THAT(why(&Experiment::block, 0), HasSubstr("--block must be at least 1"));
  EXPECT_THAT(why(&Experiment::trials, -1), HasSubstr("--trials must be at least 1"));
  EXPECT_THAT(why(&Experiment::step, NAN), HasSubstr("--step must be a number"));
  EXPECT_THAT(why(&Experiment::engine, "kernal"), HasSubstr("Did you mean 'kernel'?"));
  EXPECT_THAT(why(&Experiment::job, "echo"), HasSubstr("job cannot be 'echo'"));
  EXPECT_THAT(why(&Experiment::mixture, "mic.wav"), HasSubstr("a setting of cancel"));
}

TEST(Validation, ChoicesMayBeInAnyLetterCase) {
  Experiment experiment = short_run();
  experiment.job = "ANC";
  experiment.precision = "Float64";
  const Result result = run(experiment);
  EXPECT_EQ(result.cases[0].experiment.job, "anc");
  EXPECT_EQ(result.cases[0].experiment.precision, "float64");
  EXPECT_TRUE(prepare({{"", experiment}})[0].setup->backend.float64);
}

using RunCommand = CommandTest;

TEST_F(RunCommand, AFlagWithAnOptionalValueLeavesTheFileAlone) {
  save("a.toml", "channels = '1x1x1'\nseconds = 0.1\ntaps = 8\nstep = 0.01\n");
  for (const auto& [arguments, has_bound] : {std::pair{"--bound a.toml", true},
                                             {"--bound false a.toml", false},
                                             {"a.toml --bound", true},
                                             {"--bound --resume a.toml", true}}) {
    std::filesystem::remove_all("o");
    ASSERT_EQ(antiphase(fmt::format("run {} --out o", arguments)), 0) << arguments << printed;
    EXPECT_EQ(summary("o").contains("bound"), has_bound) << arguments;
  }
  EXPECT_EQ(antiphase("run --bound"), 2);
  EXPECT_THAT(printed, HasSubstr("Name the experiment"));
}

}  // namespace
}  // namespace antiphase::test
