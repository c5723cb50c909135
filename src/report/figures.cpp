#include "antiphase/report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "antiphase/report/summary.hpp"
#include "antiphase/sim/spectrum.hpp"

namespace antiphase::report {
namespace {

constexpr Index kMostLines = 16;
constexpr int kGrey = 7;

Plot waveform(const Sketch& sketch, double rate) {
  Plot plot{"waveform", "Error at microphone 1", "Time (s)", "Amplitude"};
  for (const Index column : {0, 2}) {
    Series band{.label = column == 0 ? "control off" : "control on",
                .x = {},
                .colour = column == 0 ? kGrey : 0};
    for (Index row = 0; row < sketch.envelope.frames; ++row) {
      band.x.push_back(static_cast<double>(row * sketch.width) / rate);
      band.low.push_back(sketch.envelope(row, column));
      band.high.push_back(sketch.envelope(row, column + 1));
    }
    plot.series.push_back(band);
  }
  return plot;
}

Series curve_of(const Case& one, const Outcome& outcome) {
  Series series{one.name, {}};
  for (Index point = 0; point < std::ssize(outcome.curve); ++point) {
    const double level = outcome.curve[point].erle_db();
    series.x.push_back(point_seconds(one, outcome, point));
    series.y.push_back(level);
    if (outcome.sound_trials() < 2) continue;
    series.low.push_back(level - outcome.spread_db(point));
    series.high.push_back(level + outcome.spread_db(point));
  }
  return series;
}

Plot learning_curves(const Result& result) {
  Plot plot{"learning-curve", "Learning curve", "Time (s)", "Noise reduction (dB)"};
  for (const Index index : ranking(result)) {
    if (std::ssize(plot.series) == kMostLines) {
      plot.title += fmt::format(" of the best {} cases", kMostLines);
      break;
    }
    plot.series.push_back(curve_of(result.cases[index], result.outcomes[index]));
    if (result.cases.size() > 1 && result.outcomes[index].sound_trials() == 0)
      plot.series.back().label += " (diverged)";
  }
  if (result.cases[0].trials() > 1) plot.title += ", with one standard deviation between trials";
  return plot;
}

Plot per_second(const Case& one, const Outcome& outcome) {
  const MeterLayout& layout = outcome.layout;
  Plot plot{"per-second", "Reduction in each second", "End of the second (s)",
            "Noise reduction (dB)"};
  const Index segments = std::ssize(outcome.segments) / layout.mics;
  for (Index mic = 0; mic < std::min(layout.mics, kMostLines); ++mic) {
    Series series{.label = mic_name(one, mic), .x = {}, .markers = segments <= 60};
    for (Index segment = 0; segment < segments; ++segment) {
      series.x.push_back(segment_end_seconds(one, outcome, segment));
      series.y.push_back(outcome.segments[segment * layout.mics + mic].erle_db());
    }
    plot.series.push_back(series);
  }
  return plot;
}

Plot spectra(const Sketch& sketch, double rate) {
  const double seconds = static_cast<double>(sketch.error.frames) / rate;
  Plot plot{"spectra",
            fmt::format("Spectra over the last {:.3g} s, averaged over the microphones", seconds),
            "Frequency (Hz)",
            "Power density (dB re 1/Hz)",
            {},
            true};
  double peak = -300;
  for (const Signal* signal : {&sketch.disturbance, &sketch.error}) {
    PowerSpectrum spectrum(signal->channels, std::min<Index>(1024, signal->frames / 16));
    spectrum.add(*signal);
    const std::vector<double> energies = spectrum.finish();
    const double bin_hertz = rate / 2 / static_cast<double>(energies.size());
    const bool off = signal == &sketch.disturbance;
    Series series{.label = off ? "control off" : "control on", .x = {}, .colour = off ? kGrey : 0};
    for (size_t bin = 0; bin < energies.size(); ++bin) {
      series.x.push_back((static_cast<double>(bin) + 0.5) * bin_hertz);
      series.y.push_back(
          decibels(energies[bin], bin_hertz * static_cast<double>(signal->values.size())));
    }
    peak = std::max(peak, std::ranges::max(series.y));
    for (double& level : series.y) level = std::max(level, peak - 120);
    plot.series.push_back(series);
  }
  return plot;
}

Plot weights_plot(const FirMatrix& weights) {
  const Index filters = weights.outputs * weights.inputs;
  const Index shown = std::min(filters, kMostLines);
  Plot plot{"weights",
            shown < filters ? fmt::format("Final weights of the first {} filters", shown)
                            : "Final weights",
            "Tap", "Weight"};
  std::vector<double> taps(weights.taps);
  std::iota(taps.begin(), taps.end(), 0.0);
  for (Index filter = 0; filter < shown; ++filter) {
    const Index source = filter / weights.inputs;
    const auto first = weights.values.begin() + filter * weights.taps;
    plot.series.push_back(
        {.label = filter % weights.inputs == 0 ? fmt::format("source {}", source + 1) : "",
         .x = taps,
         .y = {first, first + weights.taps},
         .colour = static_cast<int>(source),
         .markers = weights.taps <= 32});
  }
  return plot;
}

}  // namespace

std::vector<Plot> figures(const Result& result) {
  if (!result.detail) return {learning_curves(result)};
  const Case& one = result.cases[0];
  const Detail& detail = *result.detail;
  const double rate = one.setup->scene.rate;
  std::vector<Plot> plots{waveform(detail.sketch, rate), learning_curves(result),
                          per_second(one, result.outcomes[0]), spectra(detail.sketch, rate)};
  if (has_weights(detail)) plots.push_back(weights_plot(detail.weights));
  return plots;
}

}  // namespace antiphase::report
