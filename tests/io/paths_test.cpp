#include "io/paths.hpp"

#include <complex>
#include <numbers>
#include <numeric>

#include "io/input.hpp"
#include "io/mat.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

using Paths = WithFolder;
using RealPaths = WithRealData;

std::string shape(const std::string& name, const std::string& axes = "") {
  const FirMatrix paths = io::read_paths(name, axes).paths;
  return fmt::format("{}x{}x{}", paths.outputs, paths.inputs, paths.taps);
}

Array counting(const std::vector<Index>& lengths) {
  Array array{lengths, std::vector<double>(io::checked_size("", lengths))};
  std::iota(array.values.begin(), array.values.end(), 0.0);
  return array;
}

TEST_F(Paths, TheLongestAxisIsTheTapsAndTheOthersAreMicThenSource) {
  save_npy("s.npy", counting({2, 7, 3}));
  EXPECT_EQ(shape("s.npy"), "2x3x7");
  EXPECT_EQ(io::read_paths("s.npy", "").paths(1, 2, 4), 21 + 4 * 3 + 2);
  EXPECT_EQ(io::read_paths("s.npy", "source,tap,mic").paths(2, 1, 4), 21 + 4 * 3 + 2);
  EXPECT_EQ(shape(save_npy("s.npy", counting({1, 3, 7}))), "1x3x7");
  EXPECT_EQ(shape(save_npy("s.npy", counting({7, 3}))), "3x1x7");
  EXPECT_EQ(shape("s.npy", "tap,source"), "1x3x7");
}

TEST_F(Paths, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT(refusal([] { shape(save_npy("s.npy", counting({4, 4}))); }),
              HasSubstr("--secondary-axes"));
  EXPECT_THAT(refusal([] { shape(save_npy("s.npy", counting({2, 3, 4, 9}))); }),
              HasSubstr("more axes"));
  EXPECT_THAT(refusal([] { shape(save_npy("s.npy", FirMatrix(1, 2, 5))); }),
              HasSubstr("all zeros"));
  EXPECT_THAT(refusal([] { shape("s.npy", "mic,source"); }), HasSubstr("lack the taps"));
}

TEST_F(Paths, ATimeAxisIsNeverTakenForAMicrophone) {
  save("rows.csv", "0,0.1,0.2,0.3,0.4,0.5,0.6,0.7\n0,1,0.5,-0.2,0,0,0,0\n");
  EXPECT_THAT(refusal([] { io::read_paths("rows.csv", ""); }), HasSubstr("time axis"));
}

TEST_F(Paths, APatternTellsTenFromOneAndZero) {
  for (int source = 1; source <= 10; ++source) {
    for (int mic = 1; mic <= 10; ++mic)
      save(fmt::format("S{}{} (a).txt", source, mic), fmt::format("{}\n{}\n", mic, source));
  }
  const FirMatrix paths = io::read_paths("S{source}{mic} (a).txt", "").paths;
  ASSERT_EQ(paths.outputs * paths.inputs, 100);
  for (Index i = 0; i < 100; ++i) {
    EXPECT_EQ(paths(i / 10, i % 10, 0), i / 10 + 1);
    EXPECT_EQ(paths(i / 10, i % 10, 1), i % 10 + 1);
  }
  std::filesystem::remove("S37 (a).txt");
  EXPECT_THAT(refusal([] { shape("S{source}{mic} (a).txt"); }),
              HasSubstr("S37 (a).txt is missing"));
}

TEST_F(Paths, APatternMayCountFromZeroAndLeaveAnAxisInTheFiles) {
  save_npy("S00.npy", counting({9, 3}));
  save_npy("S01.npy", counting({5, 3}));
  EXPECT_EQ(shape("S{source}.npy"), "3x2x9");
  EXPECT_EQ(shape("S{mic}.npy"), "2x3x9");
  EXPECT_THAT(refusal([] { shape("T{mic}.npy"); }), HasSubstr("Nothing matches"));
}

TEST_F(Paths, AMatFileMayStateItsUncertainty) {
  io::write_mat("s1.mat", "paths", {{{1, 1}, {0.5}}, 8000, 0.02});
  io::write_mat("s2.mat", "paths", {{{3, 1}, {0, 1, 0}}, 8000, 0.1});
  io::write_mat("s3.mat", "paths", {{{3, 1}, {0, 1, 0}}, 8000});
  EXPECT_THAT(io::read_paths("s1.mat", "").paths.values, ElementsAre(0.5));
  EXPECT_EQ(io::read_paths("s1.mat", "").uncertainty, 0.02);
  EXPECT_EQ(io::read_paths("s3.mat", "").uncertainty, std::nullopt);
  EXPECT_EQ(io::read_paths("s{mic}.mat", "").uncertainty, 0.1);
}

TEST_F(Paths, ResamplingKeepsTheGainAndTheDelay) {
  io::PathFile file{"s", FirMatrix(1, 1, 1200), 48000};
  file.paths(0, 0, 600) = 0.5;
  const std::vector<double> taps = io::resample_paths(file, 16000).values;
  EXPECT_NEAR(std::accumulate(taps.begin(), taps.end(), 0.0), 0.5, 1e-3);
  EXPECT_EQ(std::ranges::max_element(taps) - taps.begin(), 200);
}

TEST_F(Paths, ResamplingKeepsTheResponseOfAPathThatStartsOrEndsAbruptly) {
  const auto at_200_hz = [](const FirMatrix& path, double rate) {
    std::complex<double> sum;
    for (Index l = 0; l < path.taps; ++l)
      sum += path(0, 0, l) *
             std::polar(1.0, -2 * std::numbers::pi * 200 * static_cast<double>(l) / rate);
    return sum;
  };
  for (const auto& [from, to] :
       {std::pair{16000.0, 48000.0}, {48000, 16000}, {44100, 16000}, {7990.3, 8000}}) {
    for (const auto& [taps, peak] :
         {std::pair{1, 0}, {64, 0}, {64, 1}, {64, 2}, {64, 5}, {64, 63}}) {
      io::PathFile file{"s", FirMatrix(1, 1, taps), from};
      file.paths(0, 0, peak) = 1;
      EXPECT_LT(std::abs(at_200_hz(io::resample_paths(file, to), to) - at_200_hz(file.paths, from)),
                0.005)
          << from << " to " << to << ", tap " << peak << " of " << taps;
    }
  }
}

TEST_F(RealPaths, EverySetLoads) {
  for (const auto& [name, expected] : std::vector<std::pair<std::string, std::string>>{
           {"paper_4x4x4/Path_generation.mat:Primary_path_matrix", "4x4x256"},
           {"paper_4x4x4/Path_generation.mat:Secondary_path_matrix", "4x4x64"},
           {"rig_1x4x4/P{mic}.mat", "4x1x256"},
           {"rig_1x4x4/S{source}{mic}.mat", "4x4x256"},
           {"duct/Pz1.mat", "1x1x1024"},
           {"duct/Sz.mat", "1x1x512"},
           {"room_1x10x10/Primary_path_DSP.mat", "10x1x2000"},
           {"room_1x10x10/Secondary_path_{source}.mat", "10x10x2000"},
           {"headphone/experiment80Filters(1024, 16khz).mat:S2Prime", "1x1x1024"},
           {"text/impulse1.dat", "1x1x601"},
           {"anechoic/secondary_anechoic.wav", "1x1x8192"},
           {"anechoic/primary_path.mat:sim_imp", "1x1x4096"},
           {"anechoic/primary_path_new.mat", "1x1x129"},
           {"late/secondary_path.npy", "1x1x4096"}}) {
    EXPECT_EQ(shape(data("paths/" + name)), expected) << name;
  }
}

TEST_F(RealPaths, NoisesInMatFilesAreNeverGuessed) {
  const std::string compressor = data("noise/compressor_16kHz.mat");
  EXPECT_THAT(refusal([&] { io::open_signal(compressor); }),
              AllOf(HasSubstr("tr (279378x1)"), HasSubstr("yr")));
  EXPECT_THAT(refusal([&] { io::open_signal(compressor + ":tr"); }), HasSubstr("time axis"));
  EXPECT_EQ(io::open_signal(compressor + ":yr").source.frames, 279378);
  const Signal stored_as_int16 = read_all(io::open_signal(data("noise/SEC13R.mat")).source);
  EXPECT_EQ(
      std::abs(std::ranges::max(stored_as_int16.values, {}, [](double v) { return std::abs(v); })),
      6155);
}

}  // namespace
}  // namespace antiphase::test
