#include "io/mat.hpp"

#include "io/input.hpp"
#include "io/paths.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

// tests/data/mat/make.m shows what these files hold.
std::string fixture(const std::string& name) {
  return ANTIPHASE_SOURCE_DIR "/tests/data/mat/" + name + ".mat";
}

class MatFormats : public WithFolder, public testing::WithParamInterface<std::string> {
 protected:
  static io::MatVariable read(const std::string& name) {
    return io::read_mat(fixture(GetParam()), name);
  }
  static std::string why(const std::string& name) {
    return refusal([&] { read(name); });
  }
};

TEST_P(MatFormats, ArraysKeepTheirAxes) {
  EXPECT_THAT(read("plain").array.values, ElementsAre(1, 2, 4, 3, 5, 9));
  EXPECT_EQ(read("plain").rate, 8000);
  const FirMatrix cube = io::read_paths(fixture(GetParam()) + ":cube", "").paths;
  ASSERT_THAT(cube.array().shape, ElementsAre(2, 3, 4));
  for (Index i = 0; i < 24; ++i) EXPECT_EQ(cube(i % 2, i / 2 % 3, i / 6), 7 * (i + 1) % 11);
  EXPECT_THAT(io::read_paths(fixture(GetParam()) + ":plain:2", "").paths.values,
              ElementsAre(2, 3, 9));
}

TEST_P(MatFormats, FieldsAndCellsAreNamedAsInMatlabAndTakeTheNearestRate) {
  EXPECT_THAT(read("rig.left.S").array.values, ElementsAre(0.5, -0.25, 0));
  EXPECT_THAT(read("rig(1).left.counts").array.values, ElementsAre(3, -1, 2));
  EXPECT_EQ(read("rig.left.S").rate, 48000);
  EXPECT_THAT(read("runs(2).h").array.values, ElementsAre(3, 0, 4));
  EXPECT_EQ(read("runs(2)").rate, 200);
  EXPECT_THAT(read("grid{1, 2}").array.values, ElementsAre(2, 0));
  EXPECT_THAT(read("grid{2}").array.values, ElementsAre(3, 0));
  EXPECT_THAT(io::read_paths(fixture(GetParam()) + ":grid{1,{mic}}", "").paths.values,
              ElementsAre(1, 0, 2, 0));
}

TEST_P(MatFormats, RefusalsListWhatCanBeRead) {
  EXPECT_THAT(why(""), AllOf(HasSubstr("several variables"), HasSubstr("plain (3x2)")));
  EXPECT_THAT(why("rig.right"), HasSubstr("rig.left.S (3x1)"));
  EXPECT_THAT(why("runs(3).h"), HasSubstr("runs(2).h (1x3)"));
  EXPECT_THAT(why("grid"), HasSubstr("grid{2,1} (1x2)"));
  EXPECT_THAT(why("grid{2,2}"), HasSubstr("is text"));
  EXPECT_THAT(why("spectrum"), HasSubstr("complex"));
}

TEST_P(MatFormats, ACutOffFileIsRefusedWhicheverVariableIsWanted) {
  const std::string whole = io::read_file(fixture(GetParam()));
  save("cut.mat", whole.substr(0, whole.size() - 6));
  EXPECT_THAT(refusal([] { io::read_mat("cut.mat", "plain"); }), HasSubstr("cut off"));
}

INSTANTIATE_TEST_SUITE_P(Saved, MatFormats, testing::Values("text", "v7", "v73"),
                         [](const auto& format) { return format.param; });

using Mat = WithFolder;

TEST_F(Mat, OctaveTextIsKnownByItsContents) {
  EXPECT_THAT(io::read_mat(fixture("text"), "steps").array.values,
              testing::Pointwise(testing::DoubleEq(), {0.0, 0.1, 0.2, 0.3}));
  EXPECT_THAT(io::read_mat(fixture("text"), "unit").array.values, ElementsAre(1, 0, 0, 1));
  save("a.txt",
       "# name: x\r\n# type: matrix\r\n# rows: 2\r\n# columns: 2\r\n 1 5\r\n 3 2\r\n\r\n"
       "# name: Fs\r\n# type: scalar\r\n500\r\n");
  const Source source = io::open_signal("a.txt:2").source;
  EXPECT_THAT(read_all(source).values, ElementsAre(5, 2));
  EXPECT_EQ(source.rate, 500);
  save("b.txt", "# name: duct\n# type: measured\n1.5\n0.5\n");
  EXPECT_THAT(read_all(io::open_signal("b.txt").source).values, ElementsAre(1.5, 0.5));
}

TEST_F(Mat, DeepNestingIsRefused) {
  std::string text;
  for (int depth = 0; depth < 10000; ++depth) text += "# name: c\n# type: cell\n";
  EXPECT_THAT(refusal([&] { io::read_mat(save("a.mat", text), ""); }), HasSubstr("32 deep"));
}

// An element of a version 5 file: its type, its size, and its bytes padded to a multiple of 8.
std::string element(std::uint32_t type, std::string bytes) {
  const std::array tag{type, static_cast<std::uint32_t>(bytes.size())};
  bytes.resize(round_up(std::ssize(bytes), 8));
  return std::string(reinterpret_cast<const char*>(tag.data()), sizeof tag) + bytes;
}

std::string words(const std::vector<std::uint32_t>& values) {
  return {reinterpret_cast<const char*>(values.data()), 4 * values.size()};
}

TEST_F(Mat, AStringOrADateBesideTheArrayIsPassedOver) {
  enum : std::uint8_t { kText = 1, kInt32 = 5, kUint32 = 6, kMatrix = 14 };
  constexpr std::uint32_t kOpaqueClass = 17, kUint32Class = 13;
  io::write_mat("plain.mat", "x", {{{3, 1}, {1, 5, 2}}, 8000});
  const std::string plain = io::read_file("plain.mat");
  const std::string handle = element(
      kMatrix, element(kUint32, words({kUint32Class, 0})) + element(kInt32, words({6, 1})) +
                   element(kText, "") + element(kUint32, words({0xDD000000, 2, 1, 1, 1, 1})));
  for (const char* type : {"string", "datetime"}) {
    const std::string object =
        element(kMatrix, element(kUint32, words({kOpaqueClass, 0})) + element(kText, "comment") +
                             element(kText, "MCOS") + element(kText, type) + handle);
    for (const size_t at : {size_t{128}, plain.size()}) {
      const io::MatVariable read =
          io::read_mat(save("a.mat", std::string(plain).insert(at, object)), "");
      EXPECT_THAT(read.array.values, ElementsAre(1, 5, 2)) << type << at;
      EXPECT_EQ(read.rate, 8000) << type << at;
    }
  }
}

using RealMat = WithRealData;

TEST_F(RealMat, AnItaFileGivesThePathsThatWereTakenFromIt) {
  const std::string file = data("paths/earbud/person_001.ita");
  EXPECT_EQ(io::read_paths(file + ":ITA_TOOLBOX_AUDIO_OBJECT.data", "").paths.outputs, 6);
  const io::PathFile left = io::read_paths(file + ":data:1", "");
  const FirMatrix copy = io::read_paths(data("paths/earbud/secondary_1.npy"), "").paths;
  EXPECT_EQ(left.rate, 48000);
  EXPECT_LT(relative_error(left.paths.tap_range(0, copy.taps).values, copy.values), 1e-6);
}

}  // namespace
}  // namespace antiphase::test
