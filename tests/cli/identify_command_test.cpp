#include "antiphase/experiment/identify.hpp"
#include "dsp/path_effects.hpp"
#include "dsp/spectrum.hpp"
#include "io/paths.hpp"
#include "signals/excitation.hpp"
#include "support/command.hpp"
#include "support/recordings.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

using IdentifyCommand = CommandTest;

// What microphones at 30 dB SNR hear of it.
Signal recorded(const FirMatrix& paths, const Signal& played) {
  Random random(191);
  Signal heard(played.frames, paths.outputs);
  kernel::Convolver<double>(paths, 256).process(played.row(0), played.frames, heard.row(0));
  return mixed(heard, random_signal(random, heard.frames, heard.channels),
               std::sqrt(1e-3 * energy(heard.values) / static_cast<double>(heard.values.size())));
}

TEST_F(IdentifyCommand, GoesFromAnExcitationToPathsThatAncReads) {
  Random random(192);
  const FirMatrix truth = random_filters(random, 3, 2, 30).tap_range(-8, 38);
  for (const std::string kind : {"noise", "sweep"}) {
    ASSERT_EQ(antiphase("identify --write-excitation u.wav --sources 2 --seconds 3 --rate 8000 "
                        "--overwrite --excitation " +
                        kind),
              0)
        << printed;
    save_wav("v.wav", recorded(truth, read_all(io::open_signal("u.wav").source)), 8000);
    ASSERT_EQ(antiphase("identify --input u.wav --output v.wav --overwrite --out o"), 0) << printed;
    const io::PathFile found = io::read_paths("o/paths.mat", "");
    EXPECT_EQ(found.rate, 8000);
    EXPECT_LT(misalignment_db(found.paths, truth), -35) << kind;
    EXPECT_NEAR(summary("o")["residual_db"], -30, 0.5);
    EXPECT_EQ(summary("o")["delay_samples"][2][1], arrival(truth, 2, 1));
  }
  ASSERT_EQ(
      antiphase(
          "anc --primary o/paths.mat --secondary o/paths.mat --noise white --seconds 1 --out a"),
      0)
      << printed;
  EXPECT_EQ(summary("a")["rate"], 8000);
}

// Decaying paths that start at each source's delay, with nothing near the Nyquist frequency.
FirMatrix rooms(Index mics, const std::vector<Index>& delays) {
  Random random(195);
  const FirMatrix lowpass = design_filter(31, [](double f) { return f < 0.35 ? 1 : 0; });
  FirMatrix paths(mics, std::ssize(delays), std::ranges::max(delays) + 130);
  for (Index m = 0; m < mics; ++m) {
    for (Index k = 0; k < paths.inputs; ++k) {
      const Signal taps = random_signal(random, 90, 1);
      for (Index l = 0; l < taps.frames; ++l) {
        for (Index i = 0; i < lowpass.taps; ++i)
          paths(m, k, delays[k] + m + l + i) +=
              0.1 * taps(l, 0) * std::exp(-static_cast<double>(l) / 20) * lowpass.values[i];
      }
    }
  }
  return paths;
}

class Identify : public CommandTest {
 protected:
  static constexpr double kRate = 4000;

  // Measures `truth`, checks the stated uncertainty against the true error, and returns that in dB.
  double error_db(const FirMatrix& truth, const Signal& played, const Signal& heard,
                  const std::string& flags = "") {
    save_wav("u.wav", played, kRate);
    save_wav("v.wav", heard, kRate);
    EXPECT_EQ(antiphase("identify --input u.wav --output v.wav --overwrite --out o " + flags), 0)
        << printed;
    const io::PathFile found = io::read_paths("o/paths.mat", "");
    const double error = misalignment_db(found.paths, truth);
    EXPECT_EQ(found.uncertainty, summary("o")["uncertainty"].get<double>());
    EXPECT_NEAR(20 * std::log10(found.uncertainty.value()), error, 3) << printed;
    return error;
  }

  static Signal excite(bool sweep, Index sources) {
    return read_all(excitation(sweep, sources, kRate, 24000, 1));
  }
};

TEST_F(Identify, FindsPathsAnywhereInTheRangeForManySources) {
  std::vector<Index> delays(16);
  for (Index k = 0; k < 16; ++k) delays[k] = k * 3800 / 15;
  const FirMatrix truth = rooms(2, delays);
  const Signal played = excite(false, 16);
  EXPECT_LT(error_db(truth, played, recorded(truth, played)), -36);
  EXPECT_NEAR(summary("o")["residual_db"], -30, 0.6);
  EXPECT_EQ(summary("o")["drift_ppm"], 0);
}

TEST_F(Identify, CorrectsTheDriftBetweenTwoClocks) {
  const FirMatrix truth = rooms(3, {5, 700});
  for (const bool sweep : {false, true}) {
    for (const double ppm : {3, -50, 200, -1500}) {
      SCOPED_TRACE(fmt::format("{} ppm, sweep: {}", ppm, sweep));
      const Signal played = excite(sweep, 2);
      const Source heard = source_of("", recorded(truth, played), kRate);
      EXPECT_LT(error_db(truth, played, read_all(io::resample(heard, kRate / (1 - 1e-6 * ppm)))),
                -33);
      EXPECT_NEAR(summary("o")["drift_ppm"], ppm, 0.3);
      EXPECT_THAT(printed, HasSubstr(ppm > 0 ? "ppm faster" : "ppm slower"));
    }
  }
}

TEST_F(Identify, SaysThatASingleSweepCannotShowADrift) {
  const FirMatrix truth = rooms(1, {40});
  const Signal played = excite(true, 1).slice(0, 12000);
  EXPECT_LT(error_db(truth, played, recorded(truth, played)), -33);
  EXPECT_FALSE(summary("o").contains("drift_ppm"));
  EXPECT_THAT(printed, HasSubstr("cannot be measured"));
}

TEST_F(Identify, RemovesOffsets) {
  const FirMatrix truth = rooms(2, {0, 300});
  Signal played = excite(false, 2), heard = recorded(truth, played);
  for (double& value : heard.values) value += 20;
  EXPECT_LT(error_db(truth, played, heard), -45);
  for (double& value : played.values) value += 5;
  EXPECT_LT(error_db(truth, played, heard), -45);
  EXPECT_NEAR(summary("o")["residual_db"], -30, 0.5);
  EXPECT_THAT(printed, HasSubstr("v.wav has an offset"));
}

TEST_F(Identify, TheUncertaintyCoversLoudOrColouredNoiseAndTooFewTaps) {
  Random random(196);
  const FirMatrix truth = rooms(2, {0, 10});
  for (const bool sweep : {false, true}) {
    const Signal played = excite(sweep, 2), heard = recorded(truth, played);
    EXPECT_GT(error_db(truth, played, mixed(heard, random_signal(random, heard.frames, 2), 0.3)),
              -25);
    const Signal talk = babble(random, heard.frames).beside(babble(random, heard.frames));
    EXPECT_GT(error_db(truth, played, mixed(heard, talk)), -35);
    EXPECT_GT(error_db(truth, played, heard, "--taps 50"), -20);
  }
}

TEST_F(IdentifyCommand, NamesADeadMicrophone) {
  Random random(194);
  const Signal played = random_signal(random, 4000, 1);
  save_wav("u.wav", played, 8000);
  save_wav("v.wav", played.beside(Signal(4000, 1)), 8000);
  ASSERT_EQ(antiphase("identify --input u.wav --output v.wav"), 0) << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("Mic 2 is poorly"), Not(HasSubstr("Mic 1 is"))));
}

TEST_F(IdentifyCommand, RefusesWhatCannotBeMeasured) {
  Random random(193);
  save_wav("same.wav", random_signal(random, 4000, 1).select(std::vector<Index>{0, 0}), 8000);
  for (const auto& [arguments, cause] :
       {std::pair{"--input same.wav --output same.wav", "same signal"},
        {"--input same.wav:1 --output same.wav --taps 3000", "too few"},
        {"--input same.wav", "--output"},
        {"--write-excitation same.wav", "--overwrite"}}) {
    EXPECT_EQ(antiphase(std::string("identify ") + arguments), 2);
    EXPECT_THAT(printed, HasSubstr(cause));
  }
}

using IdentifyRecordings = AncRecordings;

TEST_F(IdentifyRecordings, RecoversTheRigWellEnoughToControlIt) {
  const FirMatrix truth = io::read_paths(data("paths/rig_1x4x4/S{source}{mic}.mat"), "").paths;
  const Signal played = read_all(excitation(false, 4, 16000, 160000, 1));
  Experiment experiment;
  experiment.input = save_wav("u.wav", played, 16000);
  experiment.output = save_wav("v.wav", recorded(truth, played), 16000);
  const FirMatrix found = identify(experiment).paths;
  EXPECT_LT(misalignment_db(found, truth), -30);
  EXPECT_NEAR(
      final_db(run_on("rig_1x4x4", "Aircraft", {"secondary-estimate=" + save_npy("s.npy", found)})),
      final_db(run_on("rig_1x4x4", "Aircraft")), 0.5);
}

}  // namespace

}  // namespace antiphase::test
