#include "antiphase/experiment/identification.hpp"
#include "antiphase/io/paths.hpp"
#include "antiphase/sim/excitation.hpp"
#include "antiphase/sim/path_effects.hpp"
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
  const Inputs inputs = load_identification(
      {save_wav("u.wav", played, 16000), save_wav("v.wav", recorded(truth, played), 16000)});
  const FirMatrix found = identify(inputs.scene, {}).paths;
  EXPECT_LT(misalignment_db(found, truth), -30);
  EXPECT_NEAR(
      final_db(run_on("rig_1x4x4", "Aircraft", {"secondary-estimate=" + save_npy("s.npy", found)})),
      final_db(run_on("rig_1x4x4", "Aircraft")), 0.5);
}

}  // namespace

}  // namespace antiphase::test
