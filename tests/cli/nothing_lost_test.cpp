#include "io/mat.hpp"
#include "models/torch_file.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class NothingIsLost : public CommandTest {
 protected:
  int cancel(const std::string& flags) {
    return antiphase("cancel --reference x.wav --mixture d.wav --overwrite " + flags);
  }

  // Saves a second of noise at 8 kHz and its echo, which starts `delay` samples later.
  void save_echo(Index delay) {
    FirMatrix room = random_filters(random, 1, 1, 20);
    room.values[0] = 2;
    echo = textbook_convolve(room, far).slice(-delay, far.frames);
    save_wav("x.wav", far, 8000);
    save_wav("d.wav", echo, 8000);
  }

  // What the taps in a folder remove from the echo, by a plain convolution with the reference.
  double erle_of_taps(const std::string& folder) const {
    const Array array = io::parse_npy("", io::read_file(folder + "/weights.npy"));
    FirMatrix taps(1, 1, array.shape.back());
    taps.values = array.values;
    return 10 * std::log10(energy(echo.values) /
                           energy(mixed(echo, textbook_convolve(taps, far), -1).values));
  }

  Random random{321};
  Signal far = random_signal(random, 8000, 1), echo;
};

TEST_F(NothingIsLost, TheRecordingOutlastsAShortReference) {
  const Signal talk = random_signal(random, 3000, 1);
  save_wav("x.wav", far.slice(0, 1000), 1000);
  save_wav("d.wav", talk, 1000);
  save_npy("s.npy", Array{{2}, {0, 1}});
  for (const std::string job : {"cancel --mixture d.wav",
                                "anc --disturbance d.wav --secondary s.npy --rate 1000 --taps 8"}) {
    ASSERT_EQ(antiphase(job + " --reference x.wav --out o --overwrite"), 0) << printed;
    EXPECT_THAT(printed, HasSubstr("x.wav ends 2 s early"));
    ASSERT_EQ(error_wav("o").frames, 3000);
    EXPECT_LT(
        relative_error(error_wav("o").slice(1100, 1900).values, talk.slice(1100, 1900).values),
        1e-6);
    ASSERT_EQ(antiphase(job + " --reference x.wav --length shortest --out o --overwrite"), 0);
    EXPECT_EQ(error_wav("o").frames, 1000);
  }
}

TEST_F(NothingIsLost, AShortCleanSignalEndsOnlyTheScoring) {
  const Signal talk = random_signal(random, 8000, 1);
  save_wav("x.wav", far, 1000);
  save_wav("d.wav", mixed(talk, far, 3), 1000);
  save_wav("s.wav", talk.slice(0, 4000), 1000);
  ASSERT_EQ(cancel("--clean s.wav --length shortest --bound --out cut"), 0) << printed;
  ASSERT_EQ(cancel("--clean s.wav --bound --out whole"), 0) << printed;
  EXPECT_EQ(error_wav("whole").frames, 8000);
  EXPECT_NEAR(summary("whole")["erle_db"], summary("cut")["erle_db"], 0.1);
  EXPECT_GT(summary("whole")["bound"]["erle_db"], 30);
}

TEST_F(NothingIsLost, ExportedTapsHoldTheDelayAndComeBackIn) {
  for (const Index delay : {3, 2400}) {
    save_echo(delay);
    for (const std::string algorithm : {"kalman --taps 512", "anfis --taps 64", "nlms --taps 64"}) {
      SCOPED_TRACE(fmt::format("{} at {}", algorithm, delay));
      ASSERT_EQ(cancel("--align on --out a --algorithm " + algorithm), 0) << printed;
      EXPECT_GT(erle_of_taps("a"), 20);
      const Array taps = io::parse_npy("", io::read_file("a/weights.npy"));
      EXPECT_EQ(io::read_mat("a/weights.mat", "").array.values, taps.values);
      EXPECT_EQ(parse_torch_file("", io::read_file("a/weights.pt")).at("weights").values,
                taps.values);
      const std::string name = algorithm.substr(0, algorithm.find(' '));
      for (const std::string& flags :
           {std::string("a/weights.npy"), "a/weights.pt --algorithm " + name,
            "a/weights.pt --align on --algorithm " + algorithm,
            std::string("a/weights.mat --align on")}) {
        ASSERT_EQ(cancel("--freeze --out b --weights " + flags), 0) << flags << printed;
        EXPECT_GT(summary("b")["final_reduction_db"], 20) << flags;
        EXPECT_GT(erle_of_taps("b"), 20) << flags;
      }
    }
  }
  EXPECT_THAT(io::read_file("a/weights.h"), HasSubstr("ANTIPHASE_TAPS 2456\n"));
}

// Results of format 1 hold an FIR filter's taps for the moved reference.
TEST_F(NothingIsLost, TapsThatAreLinedUpAlreadyStayWhereTheyAre) {
  save_echo(2400);
  ASSERT_EQ(cancel("--align on --algorithm nlms --taps 64 --out a"), 0) << printed;
  const std::vector<double> taps = io::parse_npy("", io::read_file("a/weights.npy")).values;
  save_npy("old.npy", Array{{64}, {taps.end() - 64, taps.end()}});
  ASSERT_EQ(cancel("--align on --freeze --weights old.npy --out b"), 0) << printed;
  EXPECT_GT(summary("b")["reduction_db"], 40);
  save_echo(900);
  EXPECT_EQ(cancel("--align on --freeze --weights a/weights.npy --out b"), 2);
  EXPECT_THAT(printed, HasSubstr("lies outside"));
}

TEST_F(NothingIsLost, TheRunSaysWhatTapsCannotHold) {
  save_echo(-200);
  ASSERT_EQ(cancel("--out a"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("cannot hold a negative delay"));
  const Signal speech = babble(random, 64000);
  save_wav("x.wav", speech, 8000);
  save_wav("d.wav", read_all(io::resample(source_of("", speech, 8000), 8002)).slice(-99, 64000),
           8000);
  ASSERT_EQ(cancel("--algorithm nlms --step 0.5 --taps 64 --align on --out a"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("cannot hold a drift"));
  EXPECT_THAT(io::read_file("a/weights.h"), HasSubstr("cannot hold a drift"));
}

TEST_F(NothingIsLost, AnOscilloscopesTraceIsNotTakenForSpeech) {
  for (const double rate : {1e5, 1e8, 1e9}) {
    std::string table = "Time (s),A,B\n";
    for (Index t = 0; t < 1000; ++t)
      table += fmt::format("{},{},{}\n", static_cast<double>(t) / rate, far(t, 0), far(t, 0) / 2);
    save("a.csv", table);
    ASSERT_EQ(antiphase("cancel --reference a.csv:A --mixture a.csv:B --out a --overwrite"), 0)
        << printed;
    EXPECT_EQ(summary("a")["algorithm"], "rls");
    EXPECT_GT(summary("a")["final_reduction_db"], 40);
    EXPECT_EQ(antiphase("run a/experiment.toml --out b --overwrite"), 0) << printed;
  }
}

}  // namespace
}  // namespace antiphase::test
