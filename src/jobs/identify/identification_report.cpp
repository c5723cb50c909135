#include "jobs/identify/identification_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "dsp/fft.hpp"
#include "dsp/path_effects.hpp"
#include "dsp/spectrum.hpp"
#include "io/mat.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"
#include "report/tables.hpp"

namespace antiphase::report {
namespace {

std::vector<Plot> path_plots(const FirMatrix& paths, double rate) {
  constexpr Index kMostPaths = 16;
  const Index shown = std::min(paths.outputs * paths.inputs, kMostPaths);
  const std::string which =
      shown < paths.outputs * paths.inputs ? fmt::format(" of the first {} paths", shown) : "";
  Plot impulses{"impulse-responses", "Impulse responses" + which, "Time (ms)", "Amplitude"};
  Plot gains{"frequency-responses",
             "Frequency responses" + which,
             "Frequency (Hz)",
             "Gain (dB)",
             {},
             true};
  const Index bins = kernel::fft_bins(std::max<Index>(paths.taps, 512));
  for (Index i = 0; i < shown; ++i) {
    const Index mic = i / paths.inputs;
    const std::span taps = paths.filter(mic, i % paths.inputs);
    FirMatrix one(1, 1, paths.taps);
    one.values.assign(taps.begin(), taps.end());
    Series impulse{.label = i % paths.inputs == 0 ? fmt::format("mic {}", mic + 1) : "",
                   .x = {},
                   .colour = static_cast<int>(mic)};
    Series gain = impulse;
    impulse.y = one.values;
    for (Index l = 0; l < paths.taps; ++l)
      impulse.x.push_back(1000 * static_cast<double>(l) / rate);
    for (const double power : power_response(one, bins)) {
      gain.x.push_back((static_cast<double>(gain.x.size()) + 0.5) * rate / 2 /
                       static_cast<double>(bins));
      gain.y.push_back(std::max(decibels(power, 1), -150.0));
    }
    impulses.series.push_back(impulse);
    gains.series.push_back(gain);
  }
  return {impulses, gains};
}

std::string identification_json(const Inputs& inputs, const Identification& found) {
  const FirMatrix& paths = found.paths;
  nlohmann::ordered_json json{{"format", kSummaryFormat},
                              {"job", "identify"},
                              {"rate", inputs.scene.rate},
                              {"samples", inputs.scene.frames},
                              {"mics", paths.outputs},
                              {"sources", paths.inputs},
                              {"taps", paths.taps},
                              {"residual_db", found.whole_residual_db},
                              {"residual_db_per_mic", found.residual_db},
                              {"uncertainty", found.uncertainty}};
  if (found.drift) json["drift_ppm"] = 1e6 * *found.drift;
  for (Index m = 0; m < paths.outputs; ++m) {
    for (Index k = 0; k < paths.inputs; ++k) json["delay_samples"][m][k] = arrival(paths, m, k);
  }
  for (const InputLine& line : inputs.lines) json["inputs"][line.role] = line.name;
  json["notes"] = inputs.notes;
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace

Table identification_table(const Identification& found) {
  Table table{"The residual of the fit in dB, and each source's delay in ms", {"", "residual"}};
  for (Index k = 0; k < found.paths.inputs; ++k)
    table.header.push_back(fmt::format("source {}", k + 1));
  for (Index m = 0; m < found.paths.outputs; ++m) {
    auto& row = table.rows.emplace_back();
    row = {fmt::format("mic {}", m + 1), fmt::format("{:.1f}", found.residual_db[m])};
    for (Index k = 0; k < found.paths.inputs; ++k)
      row.push_back(fmt::format(
          "{:.2f}", 1000 * static_cast<double>(arrival(found.paths, m, k)) / found.rate));
  }
  return table;
}

std::vector<std::string> identification_findings(const Identification& found) {
  std::vector<std::string> lines{fmt::format(
      "Paths of {} ({:.4g} ms) leave a residual of {:.1f} dB.", counted(found.paths.taps, "tap"),
      1000 * static_cast<double>(found.paths.taps) / found.rate, found.whole_residual_db)};
  lines.push_back(fmt::format(
      "The error of the paths is about {:.2g}% of their norm ({:.0f} dB). paths.mat stores that "
      "as their uncertainty.",
      100 * std::min(found.uncertainty, 0.99), 2 * decibels(found.uncertainty, 1)));
  if (!found.drift) {
    lines.emplace_back(
        "The two halves of the input share no frequencies, so a drift between the player's and the "
        "recorder's clocks cannot be measured. If they are two devices, play noise.");
  } else if (*found.drift != 0) {
    lines.push_back(
        fmt::format("The recorder's clock runs {:.4g} ppm {} than the player's. The recording was "
                    "resampled to the player's clock before the fit.",
                    1e6 * std::abs(*found.drift), *found.drift > 0 ? "faster" : "slower"));
  }
  if (found.whole_residual_db > -10) {
    lines.emplace_back(
        "That is a poor fit. Check that both files start at the same moment, that nothing "
        "clips or drowns the excitation, and that --taps reaches past the delay.");
    return lines;
  }
  for (size_t m = 0; m < found.residual_db.size(); ++m) {
    if (found.residual_db[m] > -10)
      lines.push_back(
          fmt::format("Mic {} is poorly fitted. Check that it is connected, and that it hears the "
                      "loudspeakers.",
                      m + 1));
  }
  return lines;
}

void write_identification(const Inputs& inputs, const Identification& found,
                          const ResultFolder& folder) {
  const double rate = inputs.scene.rate;
  const std::vector<Plot> plots = path_plots(found.paths, rate);
  // The longest axis is read as the taps.
  const Index taps = std::max({found.paths.taps, found.paths.outputs + 1, found.paths.inputs + 1});
  io::write_mat(folder.stage("paths.mat"), "paths",
                {found.paths.tap_range(0, taps).array(), rate, found.uncertainty});
  for (const Plot& plot : plots) io::write_file(folder.stage(plot.name + ".svg"), plot.svg());
  io::write_file(folder.stage("report.html"),
                 whole_page("Measured paths", paragraphs(identification_findings(found)) +
                                                  inputs_table(inputs.lines).html() +
                                                  paragraphs(inputs.notes) + figures_html(plots) +
                                                  identification_table(found).html()));
  io::write_file(folder.stage("summary.json"), identification_json(inputs, found));
  folder.commit();
}

}  // namespace antiphase::report
