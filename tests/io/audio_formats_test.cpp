#include <sndfile.h>
#include "support/command.hpp"

namespace antiphase::test {
namespace {

using AudioFormats = CommandTest;

Signal two_tones() {
  Signal signal(16000, 2);
  for (Index i = 0; i < std::ssize(signal.values); ++i) {
    const auto at = static_cast<double>(i);
    signal.values[i] = 0.5 * std::sin(at / (i % 2 == 0 ? 20 : 10)) * std::sin(3.1416 * at / 32000);
  }
  return signal;
}

std::string save_as(const std::string& name, int format, const Signal& signal) {
  SF_INFO info{.frames = 0,
               .samplerate = 16000,
               .channels = static_cast<int>(signal.channels),
               .format = format,
               .sections = 0,
               .seekable = 0};
  SNDFILE* file = sf_open(name.c_str(), SFM_WRITE, &info);
  EXPECT_EQ(sf_writef_double(file, signal.row(0), signal.frames), signal.frames) << name;
  sf_close(file);
  return name;
}

TEST_F(AudioFormats, EachGivesTheSameSignalOnTimeAndIsRefusedIfCutOff) {
  const Signal signal = two_tones();
  for (const auto& [name, format, tolerance] : std::vector<std::tuple<std::string, int, double>>{
           {"8 bit.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_U8, 0.03},
           {"16 é.WAV", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2e-4},
           {"24.wav", SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, 1e-6},
           {"32.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_32, 1e-8},
           {"64.wav", SF_FORMAT_WAV | SF_FORMAT_DOUBLE, 1e-15},
           {"long.wav", SF_FORMAT_RF64 | SF_FORMAT_FLOAT, 1e-7},
           {"a.aiff", SF_FORMAT_AIFF | SF_FORMAT_PCM_16, 2e-4},
           {"big-endian.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, 2e-4},
           {"a.w64", SF_FORMAT_W64 | SF_FORMAT_PCM_16, 2e-4},
           {"a.caf", SF_FORMAT_CAF | SF_FORMAT_PCM_16, 2e-4},
           {"a.au", SF_FORMAT_AU | SF_FORMAT_PCM_16, 2e-4},
           {"声.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24, 1e-6},
           {"a.ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, 0.1},
           {"a.mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, 0.1}}) {
    const Source source = io::open_signal(save_as(name, format, signal)).source;
    EXPECT_EQ(source.rate, 16000) << name;
    EXPECT_LT(relative_error(read_all(source).values, signal.values), tolerance) << name;
    const std::string whole = io::read_file(name);
    EXPECT_THAT(
        refusal([&] {
          read_all(io::open_signal(save(name, whole.substr(0, whole.size() * 3 / 4))).source);
        }),
        testing::AnyOf(HasSubstr("cut off"), HasSubstr("no samples")))
        << name;
  }
}

Signal read(const std::string& name) { return read_all(io::open_signal(name).source); }

TEST_F(AudioFormats, ACutOffFileIsRefusedHoweverLongItsHeader) {
  Random random(21);
  for (const int container : {SF_FORMAT_WAV, SF_FORMAT_AIFF, SF_FORMAT_CAF}) {
    const std::string whole =
        io::read_file(save_as("a", container | SF_FORMAT_FLOAT, random_signal(random, 100, 256)));
    EXPECT_EQ(read("a").frames, 100);
    EXPECT_THAT(refusal([&] { read(save("a", whole.substr(0, whole.size() - 2000))); }),
                HasSubstr("cut off"));
  }
}

TEST_F(AudioFormats, AHeaderThatStatesTooLittleLosesNothing) {
  for (const auto& [format, id, big_endian] :
       {std::tuple{SF_FORMAT_WAV | SF_FORMAT_PCM_16, "data", false},
        {SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, "data", false},
        {SF_FORMAT_WAV | SF_FORMAT_FLOAT, "data", false},
        {SF_FORMAT_AIFF | SF_FORMAT_PCM_16, "SSND", true}}) {
    std::string bytes = io::read_file(save_as("whole", format, two_tones()));
    for (const std::uint32_t size : {0U, 4808U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
      if (big_endian && size > 4808) continue;
      const std::uint32_t stored = big_endian ? __builtin_bswap32(size) : size;
      for (const size_t at : {size_t{4}, bytes.find(id) + 4})
        bytes.replace(at, 4, reinterpret_cast<const char*>(&stored), 4);
      EXPECT_TRUE(read(save("a", bytes)).values == read("whole").values) << format << " " << size;
    }
  }
}

TEST_F(AudioFormats, TagsAfterTheSamplesAreNoSamples) {
  const std::string whole = io::read_file(save_wav("a.wav", two_tones(), 16000));
  for (const std::string& tail : {std::string("LIST\4\0\0\0INFO", 12), std::string(300, '\0'),
                                  "TAG" + std::string(125, ' ')}) {
    EXPECT_EQ(read(save("a.wav", whole + tail)).frames, 16000);
  }
}

TEST_F(AudioFormats, JoinedFilesAreNeverReadAsTheFirstAlone) {
  for (const int format : {SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_OGG | SF_FORMAT_VORBIS}) {
    const std::string one = io::read_file(save_as("a", format, two_tones()));
    EXPECT_THAT(refusal([&] { read(save("a", one + one)); }), HasSubstr("joined"));
  }
  const std::string one =
      io::read_file(save_as("a", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, two_tones()));
  EXPECT_GE(read(save("a.mp3", one + one)).frames, 32000);
}

// An estimate from the first frame's bit rate is too short after a loud start, and too long after a
// silent one.
TEST_F(AudioFormats, AnMp3WithNoLengthHeaderIsReadToItsEnd) {
  Random random(22);
  for (const Index start : {0, 4000, 40000}) {
    Signal signal = random_signal(random, 8000, 1).slice(-start, 48000);
    for (double& value : signal.values) value *= 0.1;
    const std::string bytes =
        io::read_file(save_as("a.mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, signal));
    // The first frame holds the length, and the next one starts with the same two bytes.
    const size_t second = bytes.find(bytes.substr(0, 2), bytes.find("LAME") + 36);
    const Signal bare = read(save("bare.mp3", bytes.substr(second)));
    // Only the header tells a decoder of the encoder's delay and padding.
    constexpr Index kCodecDelay = 1105;
    EXPECT_THAT(bare.frames - signal.frames, AllOf(testing::Ge(kCodecDelay), testing::Le(2304)));
    EXPECT_LT(relative_error(bare.slice(kCodecDelay, 48000).values, read("a.mp3").values), 1e-4);
  }
}

TEST_F(AudioFormats, APipeWithNoWriterIsRefusedAtOnce) {
  ASSERT_EQ(shell("mkfifo pipe.wav"), 0);
  for (const char* command : {"anc --reference", "anc --weights", "run"}) {
    EXPECT_EQ(shell(fmt::format("timeout 20 antiphase {} pipe.wav", command)), 2) << command;
    EXPECT_THAT(printed, HasSubstr("a pipe"));
  }
}

TEST_F(AudioFormats, SilenceDirectCurrentAndClippingGiveFiniteResults) {
  Signal silence(8000, 1), level = silence, clipped = silence;
  std::ranges::fill(level.values, 0.5);
  for (Index t = 0; t < clipped.frames; ++t) clipped(t, 0) = t % 40 < 20 ? 1 : -1;
  save_wav("noise.wav", two_tones().select(std::array<Index, 1>{0}), 16000);
  for (const Signal& signal : {silence, level, clipped}) {
    save_wav("x.wav", signal, 16000);
    for (const char* command :
         {"anc --reference x.wav --channels 1x1x1 --algorithm nlms,newton --bound",
          "cancel --reference x.wav --mixture noise.wav",
          "cancel --reference noise.wav --mixture x.wav --taps 8 --algorithm rls,anfis,kalman"}) {
      ASSERT_EQ(antiphase(command + std::string(" --out o --overwrite")), 0) << command << printed;
      EXPECT_EQ(shell(R"(grep -liE '\b(nan|inf|null)\b' o/*.{json,csv,html,svg})"), 1)
          << command << printed;
    }
  }
}

// A limit on the size of files fails a write just as a full disk does.
TEST_F(AudioFormats, AFailedWriteLeavesNoResultThatLooksWhole) {
  for (const int kilobytes : {1, 20, 60, 100}) {
    EXPECT_EQ(shell(fmt::format("trap '' XFSZ; ulimit -f {0}; antiphase anc --seconds 0.1 --step "
                                "0.001 --out o{0} | tail -1; exit ${{PIPESTATUS[0]}}",
                                kilobytes)),
              2)
        << kilobytes << printed;
    EXPECT_FALSE(std::filesystem::exists(fmt::format("o{}/summary.json", kilobytes)));
  }
}

}  // namespace

}  // namespace antiphase::test
