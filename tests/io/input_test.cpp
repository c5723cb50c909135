#include "io/input.hpp"

#include <cmath>
#include <numbers>

#include "io/mat.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

using Input = WithFolder;

std::string npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::string& data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, order, shape);
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         data;
}

Signal read(const std::string& name) { return read_all(io::open_signal(name).source); }
std::string why(const std::string& name) {
  return refusal([&] { read(name); });
}

TEST_F(Input, ReadsBigEndianIntegersInFortranOrder) {
  const std::string data("\x00\x01\x00\x02\xFF\xFD\x01\x00\x00\x05\x00\x06", 12);
  EXPECT_THAT(read(save("a.npy", npy(">i2", "True", "3, 2", data))).values,
              ElementsAre(1, 256, 2, 5, -3, 6));
}

TEST_F(Input, RefusesBadArraysWithTheirCause) {
  EXPECT_THAT(why(save("a.npy", npy("<f4", "False", "3,", "1234"))), HasSubstr("a.npy is cut off"));
  EXPECT_THAT(why(save("a.npy", npy("<c8", "False", "1,", "12345678"))), HasSubstr("complex"));
  EXPECT_THAT(why(save("a.npy", npy("<f8", "False", "99999999999, 99999999999", ""))),
              HasSubstr("past the limit"));
  EXPECT_THAT(why(save("a.npy", npy("<f8", "False", "0,", ""))), HasSubstr("no values"));
  EXPECT_THAT(why(save_npy("a.npy", Array{{3, 2}, {1, 0, 2, 0, 0, NAN}})),
              HasSubstr("nan in row 3, channel 2"));
  EXPECT_THAT(why(save("a.npy", "")), HasSubstr("empty"));
  EXPECT_THAT(why("missing.wav"), HasSubstr("missing.wav: No such file"));
}

TEST_F(Input, ReadsMatFilesInTheirOwnAxisOrder) {
  io::write_mat("no extension: é", "x", {{{3, 2}, {1, 2, 4, 3, 5, 9}}, 8000});
  const Source source = io::open_signal("no extension: é").source;
  EXPECT_EQ(source.rate, 8000);
  EXPECT_THAT(read_all(source).values, ElementsAre(1, 2, 4, 3, 5, 9));
  EXPECT_THAT(read("no extension: é:x:2").values, ElementsAre(2, 3, 9));
  EXPECT_THAT(why("no extension: é:y"), HasSubstr("Name one of: x (3x2)"));
  EXPECT_THAT(why(save("cut.mat", io::read_file("no extension: é").substr(0, 200))),
              HasSubstr("cut off"));
}

TEST_F(Input, TakesARowVectorAsOneChannel) {
  EXPECT_EQ(read(save_npy("a.npy", Array{{1, 3}, {1, 5, 2}})).frames, 3);
  EXPECT_EQ(read(save("a.csv", "0.5,1.5,-2\n")).frames, 3);
}

TEST_F(Input, KeepsAudioUnscaledAndRefusesItCutOff) {
  Signal signal(1000, 2);
  signal(1, 1) = -6000;
  save_wav("a.wav", signal, 16000);
  EXPECT_EQ(read("a.wav").values, signal.values);
  EXPECT_EQ(read("a.wav:2")(1, 0), -6000);
  EXPECT_THAT(why(save("cut.wav", io::read_file("a.wav").substr(0, 4000))), HasSubstr("cut off"));
  signal(700, 0) = INFINITY;
  EXPECT_THAT(why(save_wav("inf.wav", signal, 16000)), HasSubstr("row 701"));
}

TEST_F(Input, ResamplesWithNoDelay) {
  const auto tone = [](Index frames, double rate) {
    Signal signal(frames, 1);
    for (Index t = 0; t < frames; ++t)
      signal(t, 0) = std::sin(2 * std::numbers::pi * 1000 * static_cast<double>(t) / rate);
    return signal;
  };
  const Signal resampled =
      read_all(io::resample(source_of("tone", tone(44100, 44100), 44100), 16000));
  ASSERT_EQ(resampled.frames, 16000);
  EXPECT_LT(relative_error(resampled.slice(500, 15000).values,
                           tone(16000, 16000).slice(500, 15000).values),
            1e-4);
}

TEST_F(Input, AFullDiskIsAnError) {
  EXPECT_THAT(refusal([] { io::write_file("/dev/full", "text"); }), HasSubstr("No space left"));
}

}  // namespace
}  // namespace antiphase::test
