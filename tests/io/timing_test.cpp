#include "io/input.hpp"
#include "io/paths.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {
namespace {

class StatedTiming : public WithFolder {
 protected:
  static constexpr Index kRows = 60;

  static double sample(Index row) { return 0.125 * static_cast<double>(row * 7 % 11) - 0.5625; }

  // Each row is `form` with its number for {0}, its time at 500 Hz for {1} and its sample for {2}.
  static std::string rows(const std::string& form, Index first = 0) {
    std::string text;
    for (Index row = first; row < kRows; ++row) {
      text += fmt::format(fmt::runtime(form + "\n"), row, 0.002 * static_cast<double>(row) - 0.05,
                          sample(row));
    }
    return text;
  }

  static void expect_samples_at_500_hz(const std::string& text, const std::string& selector = "") {
    const Source source = io::open_signal(save("a.txt", text) + selector).source;
    EXPECT_EQ(source.rate, 500) << text;
    std::vector<double> samples(kRows);
    for (Index row = 0; row < kRows; ++row) samples[row] = sample(row);
    EXPECT_EQ(read_all(source).values, samples) << text;
  }

  static double rate_under(const std::string& header) {
    return io::open_signal(save("a.csv", header + "\na,b\n" + rows("{2},{2}"))).source.rate;
  }

  static io::PathFile response(double start, const std::string& samples) {
    return io::read_paths(
        save("h.txt",
             fmt::format("* Impulse Response data saved by REW\n0.5 // Peak value before "
                         "normalisation\n3 // Peak index\n2.0833333333333333E-5 // Sample "
                         "interval (seconds)\n{} // Start time (seconds)\n* Data start\n{}",
                         start, samples + "0\n0\n0\n0\n0\n0\n0\n0\n")),
        "");
  }
};

TEST_F(StatedTiming, LabViewFilesOfEveryLayout) {
  const std::string header =
      "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDate\t2024/07/22\n"
      "Time\t17:18:18.93\n***End_of_Header***\t\n\t\nChannels\t1\t\nSamples\t60\t\n"
      "Date\t2024/07/22\t\nX_Dimension\tTime\t\nX0\t0.0000000000000000E+0\t\nDelta_X\t0.002000\t\n"
      "***End_of_Header***\t\t\nX_Value\tMic\tComment\n";
  for (const char* form : {"\t{2:.6f}", "{1:.6f}\t{2:.6f}"}) {
    std::string text = header + rows(form), with_commas = text;
    expect_samples_at_500_hz(text);
    std::ranges::replace(with_commas, '.', ',');
    expect_samples_at_500_hz(with_commas, ":Mic");
    std::ranges::replace(text, '\t', ',');
    expect_samples_at_500_hz(text, ":Mic");
  }
}

TEST_F(StatedTiming, OscilloscopeFiles) {
  // Rigol: values below their labels, or statements among the names.
  expect_samples_at_500_hz("X,CH1,Start,Increment,\nSequence,Volt,-5.0e-02,2.000000e-03\n" +
                           rows("{0},{2:e},"));
  expect_samples_at_500_hz("CH1V,t0 = −0.05s, tInc = 0.002,\n" + rows("{2:e},,"));
  EXPECT_EQ(io::open_signal("a.txt").start, -0.05);
  // Tektronix: the header above the data, or beside it.
  expect_samples_at_500_hz(
      "Model,MSO46\nFirmware Version,1.2\nHorizontal Units,s\nSample Interval,0.002\n"
      "Record Length,60\nProbe Attenuation,10\nLabel,\nTIME,CH1\n" +
      rows("{1:e},{2}"));
  expect_samples_at_500_hz(
      fmt::format("Record Length,6.0e+01,,-0.050,{},\nSample Interval,2.0e-03,,-0.048,{},\n"
                  "Source,CH1,,-0.046,{},\n",
                  sample(0), sample(1), sample(2)) +
      rows(",,,{1:.3f},{2},", 3));
  // Keysight
  expect_samples_at_500_hz("x-axis,1\nsecond,Volt\n" + rows("{1:+E},{2:+E}"));
  expect_samples_at_500_hz(
      "Revision:,0\nStart:,0\nPoints:,60\nXInc:,2.0E-03\nXOrg:,-5.0E-02\nYInc:,0.1\nData:,\n" +
      rows("{2}"));
  EXPECT_EQ(io::open_signal("a.txt").start, -0.05);
}

TEST_F(StatedTiming, ALabelTakesItsUnitFromEitherSide) {
  for (const char* header : {"# fs = 48000", "Sample rate: 48 kHz", "Sampling frequency [kHz],48",
                             "sample_rate_hz,48000", "\"Sampling Rate\",48,kS/s", "% dt 0.000021",
                             "Sample period (us),20.83", "Rate,48000,",
                             "Sample Rate,1GSa/s\nSample Interval,2.083333e-5"}) {
    EXPECT_EQ(rate_under(header), 48000) << header;
  }
  EXPECT_EQ(rate_under("Interval,1e-4"), 10000);
  EXPECT_EQ(rate_under("Sample rate,250"), 250);
  EXPECT_NEAR(rate_under("Interval,3 ms"), 1000.0 / 3, 1e-9);
  expect_samples_at_500_hz("Sample interval,0.002\n" + rows("{2}"));
}

TEST_F(StatedTiming, WhatOnlyLooksLikeTimingStatesNothing) {
  for (const char* header :
       {"Heart rate,72", "Start time,10:32:05", "Start time: 2024-03-01", "Interval,3 days",
        "Sample rate: 48,000 Hz", "Delta_X,1.000000", "Rate,0"}) {
    EXPECT_EQ(rate_under(header), 0) << header;
    EXPECT_EQ(io::open_signal("a.csv").start, 0) << header;
  }
  // The mark of an event in the first row does not make that row a header.
  const std::string marked = fmt::format("event,x\nstart,{}\n", sample(0)) + rows(",{2}", 1);
  expect_samples_at_500_hz("fs,500\n" + marked);
}

TEST_F(StatedTiming, APathStartsAtTimeZero) {
  const io::PathFile early = response(-2.0 / 48000, "0\n1E-3\n0\n0.5\n-0.25\n");
  EXPECT_EQ(early.rate, 48000);
  EXPECT_THAT(early.paths.tap_range(0, 3).values, ElementsAre(0, 0.5, -0.25));
  EXPECT_THAT(early.notes, ElementsAre());
  EXPECT_THAT(response(2.0 / 48000, "0.5\n").paths.tap_range(0, 3).values, ElementsAre(0, 0, 0.5));
  EXPECT_THAT(response(-1.0 / 48000, "0.25\n0.5\n").notes, ElementsAre(HasSubstr("20%")));
  EXPECT_THAT(refusal([] { response(-2.0 / 48000, "0.5\n0\n0.25\n"); }),
              HasSubstr("timing reference"));
}

}  // namespace
}  // namespace antiphase::test
