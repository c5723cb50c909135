#include "dsp/convolver.hpp"

#include <gtest/gtest.h>

#include <complex>

#include "support/targets.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

TEST(Fft, EvaluatesTheFrameAtItsAnglesAndInverts) {
  on_every_target([] {
    Random random(1);
    for (const Index bins : {64, 128, 256, 512}) {
      kernel::Fft<double> fft(bins);
      const Signal frame = random_signal(random, 2 * bins, 1);
      std::vector<double> spectrum(2 * bins), expected(2 * bins), back(2 * bins);
      fft.forward(frame.row(0), frame.row(bins), spectrum.data());
      for (Index bin = 0; bin < bins; ++bin) {
        for (Index t = 0; t < 2 * bins; ++t) {
          const auto term = frame(t, 0) * std::polar(1.0, static_cast<double>(t) * fft.angle(bin));
          expected[bin] += term.real();
          expected[bins + bin] += term.imag();
        }
      }
      fft.inverse(spectrum.data(), back.data());
      EXPECT_LT(relative_error(spectrum, expected), 1e-11) << bins;
      EXPECT_LT(relative_error(back, frame.values), 1e-14) << bins;
    }
  });
}

TEST(Convolver, MatchesTheDirectSumHoweverTheStreamIsCut) {
  on_every_target([] {
    Random random(2);
    for (const Index taps : {1, 7, 64, 65, 301, 1500}) {
      const FirMatrix filters = random_filters(random, 5, 3, taps);
      const Signal input = random_signal(random, 1700, 3);
      const Signal expected = textbook_convolve(filters, input);

      kernel::Convolver<double> blocks(filters, 100);
      Signal output(input.frames, 5);
      for (Index done = 0; done < input.frames;) {
        const Index count = std::min(uniform(random, 1, 300), input.frames - done);
        blocks.process(input.row(done), count, output.row(done));
        done += count;
      }
      EXPECT_LT(relative_error(output.values, expected.values), 1e-13) << taps;

      kernel::LoopConvolver<double> loop(filters);
      Signal looped(input.frames, 5);
      for (Index n = 0; n < input.frames; ++n) loop.process(input.row(n), 1, looped.row(n));
      EXPECT_LT(relative_error(looped.values, expected.values), 1e-13) << taps;
    }
  });
}

}  // namespace
}  // namespace antiphase::test
