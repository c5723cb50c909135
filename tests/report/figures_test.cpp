#include "report/figures.hpp"

#include <complex>
#include <numbers>
#include <numeric>

#include "dsp/spectrum.hpp"
#include "report/findings.hpp"
#include "report/settling.hpp"
#include "report/summary.hpp"
#include "report/tables.hpp"
#include "support/closed_loop.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using std::numbers::pi;
using testing::Contains;

report::Plot plot_named(const StudyResult& result, const std::string& name) {
  const std::vector<report::Plot> plots = report::figures(result);
  return plots.at(std::ranges::find(plots, name, &report::Plot::name) - plots.begin());
}

// |Σ x(t)·e^(−2πi·f·t)|², with f in cycles a sample.
double power_at(std::span<const double> samples, double frequency) {
  std::complex<double> sum;
  for (size_t t = 0; t < samples.size(); ++t)
    sum += samples[t] * std::polar(1.0, -2 * pi * frequency * static_cast<double>(t));
  return std::norm(sum);
}

class Figures : public WithFolder {
 protected:
  static StudyResult cancel(const Signal& far, const Signal& mixture,
                            std::vector<std::string> more) {
    more.insert(more.begin(),
                {"reference=" + save_npy("far.npy", far), "mixture=" + save_npy("mic.npy", mixture),
                 "rate=8000", "algorithm=nlms", "taps=32"});
    return run_settings("cancel", more);
  }

  // White noise through a path that changes at 2 s, if there is a second one.
  static StudyResult control(const std::vector<std::string>& more) {
    Random random(41);
    std::vector<std::string> settings{
        "noise=white",
        "rate=8000",
        "seconds=4",
        "taps=32",
        "step=0.01",
        "mic-snr=40",
        "primary=" + save_npy("p.npy", random_filters(random, 1, 1, 16).tap_range(-4, 20)),
        "secondary=" + save_npy("s.npy", FirMatrix::identity(1).tap_range(-1, 4))};
    // A twentieth of this path's energy lies beyond the taps.
    FirMatrix later = random_filters(random, 1, 1, 16).tap_range(-4, 60);
    later.values[50] = std::sqrt(energy(later.values) / 19);
    save_npy("later.npy", later);
    settings.insert(settings.end(), more.begin(), more.end());
    return run_settings("anc", settings);
  }
};

// White noise through (1 + z⁻¹)⁸ has a known spectrum, which falls without end towards Nyquist.
TEST_F(Figures, ThePlottedSpectraAreRightOverAHundredDecibels) {
  Random random(42);
  FirMatrix lowpass(1, 1, 9);
  lowpass.values = {1, 8, 28, 56, 70, 56, 28, 8, 1};
  const Signal noise = textbook_convolve(lowpass, random_signal(random, 80000, 1));
  const report::Plot plot = plot_named(
      cancel(random_signal(random, noise.frames, 1), noise, {"step=0", "precision=float64"}),
      "spectra");
  for (const report::Series& series : plot.series) {
    constexpr size_t kBand = 32;
    double range = 0;
    for (size_t first = 0; first < series.x.size(); first += kBand) {
      double ratio = 0, expected = 0;
      for (size_t bin = first; bin < first + kBand; ++bin) {
        expected = power_at(lowpass.values, series.x[bin] / 8000) / 4000;
        ratio += std::pow(10, series.y[bin] / 10) / expected / kBand;
      }
      if (decibels(65536.0 / 4000, expected) > 118) break;
      range = decibels(65536.0 / 4000, expected);
      EXPECT_NEAR(decibels(ratio, 1), 0, 1.5) << series.x[first] << " Hz";
    }
    EXPECT_GT(range, 100);
  }
}

TEST(Spectrum, AToneLeaksLessThanAHundredDecibelsEightBinsAway) {
  Signal tone(5000, 1);
  for (Index t = 0; t < tone.frames; ++t) tone(t, 0) = std::sin(pi * 100.3 / 512 * t);
  const std::vector<double> bins = welch_spectrum(tone, 512);
  EXPECT_NEAR(std::reduce(bins.begin(), bins.end()), 0.5, 1e-6);
  for (Index bin = 0; bin < 512; ++bin) {
    if (std::abs(bin - 100) < 8) continue;
    EXPECT_LT(decibels(bins[bin], 0.5), -100) << bin;
  }
}

TEST(Spectrum, AFrequencyResponseIsExactAtAnyDepth) {
  FirMatrix lowpass(1, 1, 5);
  lowpass.values = {1, 4, 6, 4, 1};
  const std::vector<double> response = power_response(lowpass, 64);
  for (Index bin = 0; bin < 64; ++bin)
    EXPECT_NEAR(decibels(response[bin], power_at(lowpass.values, (bin + 0.5) / 128)), 0, 1e-3);
}

TEST_F(Figures, TheSnrPlotFollowsTheCleanSignalAndHasAGapWhereItIsSilent) {
  Random random(43);
  const Signal far = random_signal(random, 20000, 1);
  Signal clean = random_signal(random, far.frames, 1);
  for (Index t = 0; t < clean.frames; ++t) clean(t, 0) *= t < 8000 ? 1 : t < 12000 ? 0 : 0.1;
  const report::Plot plot = plot_named(
      cancel(far, mixed(far, clean), {"step=0.01", "clean=" + save_npy("s.npy", clean)}), "snr");
  const report::Series &in = plot.series[0], &out = plot.series[1];
  for (size_t i = 0; i < in.x.size(); ++i) {
    if (in.x[i] > 1 && in.x[i] < 1.5) {
      EXPECT_TRUE(std::isnan(in.y[i]) && std::isnan(out.y[i]));
    } else {
      EXPECT_NEAR(in.y[i], in.x[i] < 1 ? 0 : -20, 4);
    }
  }
  EXPECT_THAT(plot.svg(), Not(HasSubstr("nan")));
}

TEST_F(Figures, TheVerdictComparesTheRunWithTheComputedFilterOnly) {
  const StudyResult result = control({"bound=true", "step=0.3"});
  const double gap = result.bounds[0]->pooled().last.erle_db() - final_db(result);
  ASSERT_GT(gap, 0.1);
  ASSERT_LT(gap, 1.5);
  EXPECT_THAT(report::findings(result),
              Contains(AllOf(HasSubstr("filter of 32 taps"),
                             HasSubstr(fmt::format("ends {:.1f} dB short of that filter.", gap)))));
  EXPECT_THAT(report::findings(control({"bound=true", "primary-after=later.npy"})),
              Contains(HasSubstr("dB ahead of that filter.")));
}

// NLMS on white noise lowers the error by 4.34·μ(2 − μ)/N dB a sample: here 21.6 dB a second.
TEST_F(Figures, AChangeLeavesTheSettlingTimeAndHasARecoveryTime) {
  const auto summary = [](const StudyResult& result) {
    return nlohmann::json::parse(report::summary_json(result));
  };
  const auto steady = summary(control({"seconds=8"}));
  const StudyResult result = control({"seconds=8", "primary-after=later.npy"});
  const auto changed = summary(result);
  EXPECT_FALSE(steady.contains("recovery_seconds"));
  EXPECT_NEAR(steady["convergence_seconds"], 40 / 21.6, 0.2);
  EXPECT_NEAR(changed["convergence_seconds"], steady["convergence_seconds"], 0.1);
  EXPECT_EQ(changed["change_at_seconds"], 4);
  EXPECT_NEAR(changed["recovery_seconds"], 16 / 21.6, 0.2);
  EXPECT_THAT(report::findings(result), Contains(HasSubstr("After the change at 4 s")));
  EXPECT_THAT(
      report::results_table(control({"primary-after=later.npy", "step=0.01|0.1"}), 9).text(),
      HasSubstr("recovers in s"));
}

TEST_F(Figures, AChangeInARecordingIsFound) {
  Random random(44);
  const Signal far = random_signal(random, 64000, 1);
  const Signal clean = mixed(Signal(far.frames, 1), random_signal(random, far.frames, 1), 0.01);
  Signal echo = far;
  for (Index t = 32000; t < far.frames; ++t) echo(t, 0) = far(t - 3, 0) + 0.2 * far(t - 50, 0);
  const StudyResult known =
      cancel(far, mixed(echo, clean), {"step=0.01", "clean=" + save_npy("s.npy", clean)});
  const auto settling = report::Settling::of(known.cases[0], known.outcomes[0]);
  ASSERT_TRUE(settling.change);
  EXPECT_NEAR(settling.change->at_seconds, 4, 0.05);
  EXPECT_NEAR(settling.change->recovery_seconds.value(), 17 / 21.6, 0.2);

  const StudyResult blind = cancel(far, mixed(echo, clean), {"step=0.01"});
  EXPECT_NEAR(report::Settling::of(blind.cases[0], blind.outcomes[0]).seconds, 40 / 21.6, 0.2);
}

TEST_F(Figures, TonesShowNoCausalMarginUntilThereIsNoiseBesideThem) {
  Random random(45);
  save_npy("s.npy", FirMatrix::identity(1).tap_range(-10, 16));
  const auto margin = [](const Signal& noise) {
    const Index frames = noise.frames - 100;
    return cases_of("anc", {"reference=" + save_wav("x.wav", noise.slice(100, frames), 8000),
                            "disturbance=" + save_wav("d.wav", noise.slice(60, frames), 8000),
                            "secondary=s.npy", "rate=8000", "step=0"})[0]
        .inputs->causal_margin;
  };
  for (const auto& [hertz, frames] :
       {std::pair{100.0, 24100}, {123.4, 24100}, {440.0, 24100}, {100.0, 6100}}) {
    Signal tones(frames, 1);
    for (const int harmonic : {1, 2, 3}) {
      for (Index t = 0; t < tones.frames; ++t)
        tones(t, 0) += 0.2 * std::sin(2 * pi * harmonic * hertz * t / 8000);
      EXPECT_EQ(margin(tones), std::nullopt) << hertz << " Hz, " << harmonic << " tones";
    }
    EXPECT_EQ(margin(mixed(tones, random_signal(random, tones.frames, 1), 0.01)), 30);
  }
}

}  // namespace
}  // namespace antiphase::test
