// `cancel` on audio: the echo canceller, its files, and the ways in and out.
#include "support/call.hpp"
#include "support/command.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using testing::HasSubstr;

class EchoCommand : public CommandTest {
 protected:
  static constexpr Index kFrames = 5 * kSecond + 77;

  EchoCommand() {
    save_wav("far.wav", far, 16000);
    save_wav("mic.wav", mic, 16000);
  }

  int cancel(const std::string& flags) {
    return antiphase("cancel --reference far.wav --mixture mic.wav " + flags);
  }
  static Signal samples(const std::string& file) { return read_all(io::open_signal(file).source); }

  Random random{321};
  Signal far = babble(random, kFrames), echo = through_room(random, far, 2000);
  Signal mic = with_hiss(random, echo);
};

TEST_F(EchoCommand, LiveIsExactlyTheEmbeddedCanceller) {
  ASSERT_EQ(cancel("--live --latency-ms 16 --suppression 2 --out live"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("Listen to: live/cleaned.wav"));
  const Cancelled expected = cancel_live(far, mic, {.latency_ms = 16, .suppression = 2});
  EXPECT_TRUE(error_wav("live").values == expected.linear.values);
  EXPECT_TRUE(samples("live/cleaned.wav").values == expected.cleaned.values);
  EXPECT_LE(summary("live").at("latency_ms"), 16);
  EXPECT_NEAR(summary("live").at("final_delay_ms"), 125, 0.5);

  ASSERT_EQ(antiphase("run live/experiment.toml --out again"), 0) << printed;
  EXPECT_TRUE(samples("again/cleaned.wav").values == expected.cleaned.values);
}

TEST_F(EchoCommand, LookingAheadGivesAHeadStartAndTheDelayIsStillFollowed) {
  const Signal heard = spliced(echo, echo.slice(1200, kFrames), 2 * kSecond);
  save_wav("mic.wav", with_hiss(random, heard), 16000);
  ASSERT_EQ(cancel("--out ahead"), 0) << printed;
  ASSERT_EQ(cancel("--out live --live"), 0) << printed;
  EXPECT_GT(fall_db(heard, error_wav("ahead"), 0, 1.9),
            fall_db(heard, error_wav("live"), 0, 1.9) + 1);
  EXPECT_GT(fall_db(heard, error_wav("ahead"), 4, 4.9), 20);
  EXPECT_NEAR(summary("ahead").at("final_delay_ms"), 50, 0.5);
  for (const char* part :
       {"src=\"cleaned.wav\"", "src=\"../mic.wav\"", "Spectrogram of", "Delay (ms)"})
    EXPECT_THAT(io::read_file("ahead/report.html"), HasSubstr(part));
}

TEST_F(EchoCommand, ItsSavedTapsRepeatTheCancellation) {
  ASSERT_EQ(cancel("--live --out first"), 0) << printed;
  for (const char* file : {"npy", "pt"}) {
    ASSERT_EQ(cancel(fmt::format("--weights first/weights.{0} --freeze --out {0}", file)), 0)
        << printed;
    EXPECT_GT(summary(file).at("reduction_db"), 20) << file;
  }
}

TEST_F(EchoCommand, TheErleLeadsTheSummary) {
  save_wav("near.wav", mixed(mic, echo, -1), 16000);
  ASSERT_EQ(cancel("--clean near.wav"), 0) << printed;
  EXPECT_LT(printed.find("Over the whole run: ERLE"), printed.find("Reduction: "));
}

TEST_F(EchoCommand, APipeAndANamedFileGiveWhatTheFolderHolds) {
  const Signal expected = cancel_live(far, mic).cleaned;
  const auto holds_it = [&](const std::string& file, double tolerance) {
    EXPECT_LE(relative_error(samples(file).values, expected.values), tolerance) << file;
  };
  save_wav("both.wav", mic.beside(far), 16000);
  ASSERT_EQ(
      shell(
          "set -eo pipefail\n"
          "c='antiphase cancel'\n"
          "$c --reference far.wav --mixture mic.wav --live --output named.wav\n"
          "$c --reference far.wav --mixture mic.wav --live --output named.flac --out kept\n"
          "cat both.wav | $c --mixture -:1 --reference -:2 --output - | cat >piped.wav\n"
          // With a silent reference, the second canceller passes its input on.
          "$c --reference far.wav --mixture mic.wav --live --output - --raw f32 |\n"
          "  $c --reference <(true) --mixture - --raw f32 --rate 16000 --output raw.wav\n"
          "cat piped.wav | $c --reference <(head -c 44 piped.wav) --mixture - --output twice.wav"),
      0)
      << printed;
  for (const char* file : {"named.wav", "kept/cleaned.wav", "piped.wav", "raw.wav", "twice.wav"})
    holds_it(file, 0);
  holds_it("named.flac", 1e-4);
  EXPECT_FALSE(std::filesystem::exists("results"));
}

TEST_F(EchoCommand, AFolderOfPairsGivesEveryOutputAndTheMean) {
  std::filesystem::create_directory("calls");
  for (const char* name : {"calls/a b_far.wav", "calls/c_lpb.wav", "calls/lone_far.wav"})
    save_wav(name, far, 16000);
  save_wav("calls/a b_mic.wav", mic, 16000);
  save_wav("calls/c_mic.wav", with_hiss(random, echo, 0.01), 16000);
  EXPECT_EQ(antiphase("cancel --pairs calls --live --out all"), 2);
  EXPECT_THAT(printed, HasSubstr("lone: It has no file that ends in _mic"));
  const double first = summary("all/a b").at("reduction_db"),
               second = summary("all/c").at("reduction_db");
  EXPECT_THAT(printed, testing::ContainsRegex(fmt::format("mean +{:.2f}", (first + second) / 2)));
  EXPECT_TRUE(samples("all/a b/cleaned.wav").values == cancel_live(far, mic).cleaned.values);
  EXPECT_EQ(antiphase("cancel --pairs calls --out all"), 2);
  EXPECT_THAT(printed, HasSubstr("already holds a result"));
}

TEST_F(EchoCommand, WhatCannotBeDoneIsRefusedAndNothingIsLost) {
  save("mine.wav", "mine");
  for (const auto& [flags, message] : std::vector<std::pair<const char*, const char*>>{
           {"--live --algorithm nlms", "need the echo canceller"},
           {"--suppression 2 --engine autograd", "only as the CPU's kernel"},
           {"--live --taps 16", "tail in ms"},
           {"--output mine.wav", "already exists"},
           {"--output mic.wav --overwrite", "its own input"},
           {"--output cleaned.xyz", "End its name with"},
           {"--output cleaned.wav --suppression 1,2", "not a sweep"}}) {
    EXPECT_EQ(cancel(flags), 2) << flags;
    EXPECT_THAT(printed, HasSubstr(message));
  }
  EXPECT_EQ(io::read_file("mine.wav"), "mine");
  EXPECT_EQ(shell("cat mic.wav | antiphase cancel --reference far.wav --mixture -"), 2);
  EXPECT_THAT(printed, HasSubstr("need --output"));
}

}  // namespace
}  // namespace antiphase::test
