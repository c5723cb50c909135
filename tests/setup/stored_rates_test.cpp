#include <numeric>

#include "io/mat.hpp"
#include "jobs/anc/rig.hpp"
#include "jobs/cancel/inputs.hpp"
#include "study/plan_file.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

using StoredRates = WithFolder;

// An experiment file with all the settings that a run spells out.
Experiment saved_run(int format, const std::string& inputs) {
  const std::string text = fmt::format(
      "format = {}\n{}\nalgorithm = 'lms'\nmodel = 'fir'\nloss = 'squared'\noptimizer = 'sgd'\n"
      "taps = 4\nblock = 1\nengine = 'auto'\ndevice = 'cpu'\nprecision = 'float32'\nseed = 1\n"
      "trials = 1\n",
      format, inputs);
  return parse_plan("a.toml", text).expand()[0].experiment;
}

// What resamples a signal later, such as the correction of drift, needs its rate.
TEST_F(StoredRates, AFileWithNoRateTakesThatOfTheRun) {
  Inputs inputs;
  inputs.scene.rate = 16000;
  const std::string name = save_npy("x.npy", Array{{3}, {1, 5, 2}});
  EXPECT_EQ(inputs.add_signal("reference", io::open_signal(name)).rate, 16000);
}

// The first release found no rate in a header, and ran such a table at 1000 Hz without resampling.
TEST_F(StoredRates, ARunOfFormat1KeepsTheSamplesThatItHad) {
  save("a.csv", "Sample interval,0.002\nx,d\n0.5,0.25\n-1.5,-0.75\n2.5,1.25\n");
  const auto frames_in_format = [](int format) {
    Experiment experiment = saved_run(
        format, "job = 'cancel'\nreference = 'a.csv:x'\nmixture = 'a.csv:d'\nrate = 1000");
    return load_cancel(experiment).scene.frames;
  };
  EXPECT_EQ(frames_in_format(1), 3);
  EXPECT_EQ(frames_in_format(2), 6);
}

// The first release cut a resampled path's ringing off. Its runs must go on with those paths.
TEST_F(StoredRates, ARunOfFormat1KeepsThePathsThatItHad) {
  io::write_mat("s.mat", "s", {{{4, 1}, {1, 0, 0, 0}}, 16000});
  const auto gain_in_format = [](int format) {
    Experiment experiment =
        saved_run(format, "primary = 's.mat'\nsecondary = 's.mat'\nrate = 48000");
    const std::vector<double> taps = load_anc(experiment).scene.secondary.values;
    return std::reduce(taps.begin(), taps.end());
  };
  EXPECT_NEAR(gain_in_format(1), 2.0 / 3, 0.03);
  EXPECT_NEAR(gain_in_format(2), 1, 0.002);
}

}  // namespace
}  // namespace antiphase::test
