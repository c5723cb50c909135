#include "report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "dsp/spectrum.hpp"
#include "report/fuzzy_report.hpp"
#include "report/summary.hpp"

namespace antiphase::report {
namespace {

constexpr Index kMostLines = 16;
constexpr int kGrey = 7;

Plot waveform(const Case& one, const Sketch& sketch) {
  Plot plot{"waveform", "Waveforms of " + mic_name(one, 0), "Time (s)", "Amplitude"};
  for (const Index column : {0, 2}) {
    Series band{.label = column == 0 ? one.job->disturbance_name : one.job->error_name,
                .x = {},
                .colour = column == 0 ? kGrey : 0};
    for (Index row = 0; row < sketch.envelope.frames; ++row) {
      band.x.push_back(seconds_of(one, row * sketch.width));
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
    if (outcome.stable_trials() < 2) continue;
    series.low.push_back(level - outcome.spread_db(point));
    series.high.push_back(level + outcome.spread_db(point));
  }
  return series;
}

// The best cases on one set of inputs.
Plot learning_curves(const StudyResult& result, std::span<const Index> ranked, size_t number) {
  const Case& best = result.cases[ranked[0]];
  Plot plot{number == 1 ? "learning-curve" : fmt::format("learning-curve-{}", number),
            "Learning curve", "Time (s)", curve_name(best) + " (dB)"};
  if (ranked.size() > kMostLines) plot.title += fmt::format(" of the best {} cases", kMostLines);
  if (best.trials() > 1) plot.title += ", with one standard deviation between trials";
  // In the order given, so that a case has the same colour in every group.
  std::vector<Index> shown(ranked.begin(),
                           ranked.begin() + std::min(std::ssize(ranked), kMostLines));
  std::ranges::sort(shown);
  for (const Index index : shown) {
    Series& series =
        plot.series.emplace_back(curve_of(result.cases[index], result.outcomes[index]));
    if (!result.detail && result.outcomes[index].stable_trials() == 0)
      series.label += " (diverged)";
  }
  std::set<const Outcome*> drawn{nullptr};
  for (const Index index : shown) {
    const Outcome* bound = result.bounds[index].get();
    if (!drawn.insert(bound).second) continue;
    Series& series = plot.series.emplace_back(curve_of(result.cases[index], *bound));
    series.label = "Wiener bound, " + counted(result.cases[index].setup->filter.taps, "tap");
    series.colour = kGrey;
    series.dashed = true;
  }
  return plot;
}

std::vector<Plot> comparison_figures(const StudyResult& result) {
  constexpr size_t kMostGroups = 8;
  const std::vector<Index> order = ranking(result);
  std::vector<std::span<const Index>> groups;
  for (auto first = order.begin(); first != order.end(); first += std::ssize(groups.back())) {
    groups.emplace_back(first, std::find_if(first, order.end(), [&](Index index) {
                          return result.cases[index].inputs != result.cases[*first].inputs;
                        }));
  }
  if (groups.size() == order.size() || groups.size() > kMostGroups) groups = {order};
  std::vector<Plot> plots(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) plots[i] = learning_curves(result, groups[i], i + 1);
  return plots;
}

std::vector<Plot> quality_figures(const Case& one, const Outcome& outcome) {
  Plot snr{"snr",
           "Signal-to-noise ratio",
           "Time (s)",
           "SNR (dB)",
           {{.label = "in", .x = {}, .colour = kGrey}, {.label = "out", .x = {}, .colour = 0}}};
  Plot mse{"mse", "Mean square error against the clean signal", "Time (s)", "MSE (dB)", {{"", {}}}};
  // Where the clean signal is silent, or 60 dB below its mean, the SNR has no meaning.
  constexpr double kSilentShare = 1e-6;
  Energies whole;
  for (const Energies& point : outcome.curve) whole += point;
  for (Index point = 0; point < std::ssize(outcome.curve); ++point) {
    const Energies& sums = outcome.curve[point];
    const bool silent = sums.clean <= kSilentShare * whole.clean * sums.samples / whole.samples;
    if (silent) snr.title = "Signal-to-noise ratio, with gaps where the clean signal is silent";
    const auto add = [&](Series& series, double level) {
      series.x.push_back(point_seconds(one, outcome, point));
      series.y.push_back(std::clamp(level, -150.0, 150.0));
    };
    add(snr.series[0], silent ? NAN : sums.snr_in_db());
    add(snr.series[1], silent ? NAN : sums.snr_out_db());
    add(mse.series[0], decibels(sums.mse(), 1));
  }
  return {snr, mse};
}

Plot per_second(const Case& one, const Outcome& outcome) {
  const MeterLayout& layout = outcome.layout;
  Plot plot{"per-second", curve_name(one) + " in each second", "End of the second (s)",
            curve_name(one) + " (dB)"};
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

Plot spectra(const Case& one, const Sketch& sketch) {
  const double rate = one.setup->scene.rate;
  const double seconds = static_cast<double>(sketch.error.frames) / rate;
  Plot plot{"spectra",
            fmt::format("Spectra over the last {:.3g} s, averaged over the microphones", seconds),
            "Frequency (Hz)",
            "Power density (dB re 1/Hz)",
            {},
            true};
  double peak = -300;
  for (const Signal* signal : {&sketch.disturbance, &sketch.error}) {
    const std::vector<double> powers =
        welch_spectrum(*signal, std::min<Index>(1024, signal->frames / 16));
    const double bin_hertz = rate / 2 / static_cast<double>(powers.size());
    const bool off = signal == &sketch.disturbance;
    Series series{.label = off ? one.job->disturbance_name : one.job->error_name,
                  .x = {},
                  .colour = off ? kGrey : 0};
    for (size_t bin = 0; bin < powers.size(); ++bin) {
      series.x.push_back((static_cast<double>(bin) + 0.5) * bin_hertz);
      series.y.push_back(decibels(powers[bin], bin_hertz));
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

std::vector<Plot> figures(const StudyResult& result) {
  std::vector<Plot> plots = comparison_figures(result);
  if (!result.detail) return plots;
  const Case& one = result.cases[0];
  const Detail& detail = *result.detail;
  const auto add = [&](const std::vector<Plot>& more) {
    plots.insert(plots.end(), more.begin(), more.end());
  };
  plots.insert(plots.begin(), waveform(one, detail.sketch));
  add({per_second(one, result.outcomes[0]), spectra(one, detail.sketch)});
  if (one.setup->scene.has_clean) add(quality_figures(one, result.outcomes[0]));
  if (!detail.weights.values.empty()) add({weights_plot(detail.weights)});
  add(membership_plots(detail.fuzzy_systems));
  return plots;
}

}  // namespace antiphase::report
