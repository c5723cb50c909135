#include "report/listening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "dsp/spectrum.hpp"
#include "io/input.hpp"

namespace antiphase::report {
namespace {

constexpr Index kColumns = 276, kRows = 64;
// A column of a long run shows only its start, which bounds the work.
constexpr Index kMostColumnFrames = 4096;
constexpr double kRangeDb = 70;
constexpr Index kMostDelayPoints = 1000;

// In dB, as [column, row].
Signal levels_of(const Stream& read, Index frames, Index width) {
  Signal levels(ceil_div(frames, width), kRows);
  for (Index column = 0; column < levels.frames; ++column) {
    const Signal part = read(std::min(width, frames - column * width));
    const std::vector<double> powers = welch_spectrum(
        part.slice(0, std::min(part.frames, kMostColumnFrames)).select(std::array<Index, 1>{0}),
        kRows);
    std::ranges::transform(powers, levels.row(column),
                           [](double power) { return 10 * std::log10(power + 1e-300); });
  }
  return levels;
}

// A relative address, in which no character of a file's name has a meaning of its own.
std::string address_of(const io::Path& file, const io::Path& folder) {
  std::string address;
  for (const unsigned char byte : proximate(file, folder).generic_string()) {
    const bool plain =
        byte < 128 && (std::isalnum(byte) != 0 || byte == '/' || byte == '.' || byte == '_');
    address += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return address;
}

}  // namespace

std::vector<Plot> spectrograms(const std::vector<Heard>& signals, Index frames, double rate) {
  const Index width = std::max(ceil_div(frames, kColumns), 2 * kRows);
  std::vector<Plot> plots;
  double loudest = 0;
  for (const Heard& signal : signals) {
    Plot plot{fmt::format("spectrogram-{}", plots.size() + 1),
              fmt::format("Spectrogram of {}; white is {} dB below black", signal.label, kRangeDb),
              "Time (s)", "Frequency (Hz)"};
    Signal shades = levels_of(signal.read, frames, width);
    if (plots.empty()) loudest = std::ranges::max(shades.values);
    for (double& shade : shades.values)
      shade = std::clamp(1 + (shade - loudest) / kRangeDb, 0.0, 1.0);
    plot.picture = {std::move(shades), static_cast<double>(frames) / rate, rate / 2};
    plots.push_back(std::move(plot));
  }
  return plots;
}

Plot delay_plot(const Signal& echo_timing) {
  Series delay;
  const Index stride = ceil_div(echo_timing.frames, kMostDelayPoints);
  for (Index row = 0; row < echo_timing.frames; row += stride) {
    delay.x.push_back(echo_timing(row, 0));
    delay.y.push_back(std::round(10 * echo_timing(row, 1)) / 10);
  }
  // A point with no line makes the axis start at zero, so that a steady delay looks steady.
  const Series origin{.label = "", .x = {0}, .low = {0}, .high = {0}};
  return {
      "delay", "The echo's delay, as it was followed", "Time (s)", "Delay (ms)", {delay, origin}};
}

std::string players_html(const Case& one, const io::Path& folder) {
  std::string html = "<div class=\"players\">\n";
  const auto add = [&](const char* label, const io::Path& file) {
    html += fmt::format(
        "<figure><figcaption>{}</figcaption><audio controls preload=\"none\" "
        "src=\"{}\"></audio></figure>\n",
        label, address_of(file, folder));
  };
  if (const io::Path mixture = io::InputName::parse(one.experiment.mixture).file;
      is_regular_file(mixture) && io::format_of(mixture) == io::Format::kAudio)
    add("The mixture", mixture);
  add("After the linear filter (error.wav)", folder / "error.wav");
  add("After suppression (cleaned.wav)", folder / "cleaned.wav");
  return html + "</div>\n";
}

}  // namespace antiphase::report
