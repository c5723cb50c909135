#include "report/folder.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

class ResumeCommand : public CommandTest {
 protected:
  // Starts a command, and signals it once `file` is there and `seconds` more have passed.
  int interrupt(const std::string& arguments, const std::string& signal, const std::string& file,
                double seconds = 0) {
    return shell(
        fmt::format("set -m; antiphase {} &\nwhile [ ! -e {} ] && kill -0 $!; do sleep 0.01; "
                    "done\nsleep {}; kill -{} $!; wait $!",
                    arguments, file, seconds, signal));
  }

  void expect_same_results() {
    EXPECT_EQ(
        shell("diff -rq whole pieces -x summary.json -x report.html -x weights.mat -x weights.pt"),
        0)
        << printed;
  }

  const std::string single =
      "anc --channels 1x2x2 --taps 128 --seconds 6 --block 4 --optimizer adam --engine autograd";
};

TEST_F(ResumeCommand, CtrlCAndSigtermSaveARunThatGoesOn) {
  ASSERT_EQ(antiphase(single + " --out whole"), 0) << printed;
  ASSERT_EQ(interrupt(single + " --out pieces", "INT", "pieces/checkpoint/errors.raw"), 130)
      << printed;
  EXPECT_THAT(printed, HasSubstr("--out pieces --resume"));
  EXPECT_EQ(antiphase(single + " --out pieces"), 2);
  EXPECT_THAT(printed, HasSubstr("unfinished"));
  EXPECT_EQ(antiphase(single + " --out pieces --resume --seed 2"), 2);
  ASSERT_EQ(
      interrupt(single + " --out pieces --resume --checkpoint-every 0", "TERM",
                "pieces/checkpoint/state-0.cbor -o pieces/checkpoint/state-0.cbor -ot line.sh"),
      143)
      << printed;
  ASSERT_EQ(antiphase("anc --resume pieces"), 0) << printed;
  expect_same_results();
}

TEST_F(ResumeCommand, TheEchoCancellerGoesOnWithBothOutputs) {
  Random random(152);
  const Signal far = babble(random, 480000);
  save_wav("far.wav", far, 16000);
  save_wav("mic.wav", mixed(through_room(random, far, 900), babble(random, far.frames)), 16000);
  const std::string call = "cancel --reference far.wav --mixture mic.wav";
  ASSERT_EQ(antiphase(call + " --out whole"), 0) << printed;
  ASSERT_EQ(interrupt(call + " --out pieces --checkpoint-every 0", "TERM",
                      "pieces/checkpoint/state-0.cbor", 0.05),
            143)
      << printed;
  ASSERT_EQ(antiphase("cancel --resume pieces"), 0) << printed;
  expect_same_results();
}

TEST_F(ResumeCommand, AKillAtAnyMomentLeavesACheckpointThatLoads) {
  ASSERT_EQ(antiphase(single + " --out whole"), 0) << printed;
  Random random(151);
  int kills = 0;
  for (; kills < 8; ++kills) {
    const int status =
        interrupt(single + " --out pieces --resume --checkpoint-every 0", "KILL",
                  "pieces/checkpoint/manifest.cbor",
                  0.1 * kills + 0.001 * static_cast<double>(uniform(random, 0, 200)));
    if (status == 0) break;
    ASSERT_EQ(status, 137) << printed;
  }
  EXPECT_GT(kills, 0);
  ASSERT_EQ(antiphase("anc --resume pieces"), 0) << printed;
  expect_same_results();
}

TEST_F(ResumeCommand, ASweepGoesOnWhereItStopped) {
  const std::string sweep = "anc --seconds 4 --step 0.001,0.002,0.004 --trials 12";
  ASSERT_EQ(antiphase(sweep + " --out whole"), 0) << printed;
  ASSERT_EQ(interrupt(sweep + " --out pieces", "TERM", "pieces/checkpoint/result-1.cbor"), 143)
      << printed;
  // The finished job is read, not run again: damage to it is noticed.
  const std::string saved = io::read_file("pieces/checkpoint/result-1.cbor");
  save("pieces/checkpoint/result-1.cbor", saved.substr(0, 500) + "damage" + saved.substr(506));
  EXPECT_EQ(antiphase("anc --resume pieces"), 2);
  EXPECT_THAT(printed, HasSubstr("result-1.cbor is damaged"));
  save("pieces/checkpoint/result-1.cbor", saved);
  ASSERT_EQ(antiphase(sweep + " --out pieces --resume"), 0) << printed;
  expect_same_results();
}

TEST_F(ResumeCommand, DamagedErrorsAreNoticed) {
  ASSERT_EQ(
      interrupt(single + " --out o --checkpoint-every 0", "TERM", "o/checkpoint/state-0.cbor"), 143)
      << printed;
  std::string errors = io::read_file("o/checkpoint/errors.raw");
  errors[4003] ^= '\x80';  // the sign of one sample
  save("o/checkpoint/errors.raw", errors);
  EXPECT_EQ(antiphase("anc --resume o"), 2);
  EXPECT_THAT(printed, HasSubstr("errors.raw is missing, cut off or damaged"));
}

TEST_F(ResumeCommand, DeepNestingIsDamage) {
  std::filesystem::create_directories("o/checkpoint");
  // Arrays, arrays and strings of unstated length, and tags.
  for (const char opening : {'\x81', '\x9F', '\x7F', '\xC6'}) {
    save("o/checkpoint/manifest.cbor", std::string(2'000'000, opening) + '\0');
    EXPECT_EQ(antiphase("anc --resume o"), 2);
    EXPECT_THAT(printed, HasSubstr("manifest.cbor is damaged"));
  }
}

// What follows a document is damage, which shows that the file was read and not turned down for its
// size. A true state of this size would take the test a minute.
TEST_F(ResumeCommand, AStateMayBeLargerThanAnyInput) {
  std::filesystem::resize_file(save("state-0.cbor", ""), (Index{1} << 31) + (1 << 21));
  EXPECT_THAT(refusal([] { Checkpoint(".").state(0); }), HasSubstr("is damaged"));
}

TEST_F(ResumeCommand, AResultStaysUntilTheNewOneIsOnTheDisk) {
  const report::ResultFolder folder("o", "anc", false);
  save("o/summary.json", "old");
  save(folder.stage("summary.json"), "new");
  std::filesystem::create_symlink("missing", folder.stage("error.wav"));  // cannot be synced
  EXPECT_THAT(refusal([&] { folder.commit(); }), HasSubstr("error.wav"));
  EXPECT_EQ(io::read_file("o/summary.json"), "old");
}

TEST_F(ResumeCommand, FileNamesNeedNotBeUtf8) {
  Random random(153);
  const std::string latin1 = save_wav("caf\xE9 100%.wav", random_signal(random, 100000, 1), 16000);
  ASSERT_EQ(interrupt(single + " --reference caf*.wav --out o", "TERM", "o/checkpoint/errors.raw"),
            143)
      << printed;
  ASSERT_EQ(antiphase("anc --resume o"), 0) << printed;
  ASSERT_EQ(antiphase("run o/experiment.toml --out again"), 0) << printed;
  EXPECT_EQ(error_wav("again").values, error_wav("o").values);

  std::filesystem::copy(latin1, "b.wav");
  for (const char* shard : {"1/2", "2/2"}) {
    ASSERT_EQ(antiphase(fmt::format("anc --reference caf*.wav --reference b.wav --seconds 0.2 "
                                    "--step 0.001 --shard {} --out sweep",
                                    shard)),
              0)
        << printed;
  }
  ASSERT_EQ(antiphase("merge sweep"), 0) << printed;
  EXPECT_EQ(summary("sweep")["cases"].size(), 2);
}

TEST_F(ResumeCommand, RefusesToGoOnWithChangedInputs) {
  Random random(152);
  save_wav("x.wav", random_signal(random, 100000, 1), 16000);
  ASSERT_EQ(interrupt(single + " --reference x.wav --out o", "TERM", "o/checkpoint/errors.raw"),
            143)
      << printed;
  save_wav("x.wav", random_signal(random, 100000, 1), 16000);
  EXPECT_EQ(antiphase("anc --resume o"), 2);
  EXPECT_THAT(printed, HasSubstr("have changed"));
}

}  // namespace
}  // namespace antiphase::test
