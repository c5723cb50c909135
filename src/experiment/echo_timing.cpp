#include "antiphase/experiment/echo_timing.hpp"

#include <fmt/format.h>

#include "antiphase/core/subbands.hpp"
#include "antiphase/io/audio.hpp"

namespace antiphase {
namespace {

// With no echo to be seen, the filter should expect a faint one, or it fits the near end's voice.
constexpr double kUnseenEchoLevel = 0.03;

// Samples of the filter that come before the echo's first arrival.
Index lead_of(const FilterSpec& filter) {
  if (!filter.model.type->in_subbands)
    return std::min<Index>(filter.taps / 8, std::lround(filter.rate / 250));
  const Index hop = Subbands::for_rate(filter.rate).hop;
  return hop * Subbands::lead(ceil_div(filter.taps, hop));
}

}  // namespace

void use_alignment(const std::optional<Alignment>& alignment, Case& prepared, Setup& setup) {
  const FilterSpec& filter = setup.filter;
  const std::string& wanted = prepared.experiment.align;
  const bool aligning = wanted == "on" || (wanted != "off" && filter.model.type->in_subbands);
  prepared.alignment = alignment;
  if (!alignment) {
    prepared.notes.emplace_back(
        "No echo of the reference stands out in the mixture within a second either way.");
    const bool saw_all = std::max(filter.references, filter.mics()) <= kMostAlignedChannels;
    if (aligning && saw_all) setup.filter.levels.output *= kUnseenEchoLevel;
    return;
  }

  const auto [delay, drift] = *alignment;
  const double milliseconds = 1000 * delay / filter.rate;
  prepared.notes.push_back(
      (milliseconds < -0.5 ? fmt::format("The reference arrives {:.1f} ms after its echo, which no "
                                         "live canceller could undo",
                                         -milliseconds)
                           : fmt::format("The echo comes {:.1f} ms after the reference",
                                         std::max(milliseconds, 0.0))) +
      (drift == 0 ? "; the clocks do not drift."
                  : fmt::format("; the clocks drift by {:+.0f} ppm.", 1e6 * drift)));
  if (!aligning) {
    if (milliseconds < -0.5 || 2 * delay > static_cast<double>(filter.taps) || drift != 0) {
      prepared.notes.emplace_back(
          "The filter runs on the reference as it is. --align on would line it up first.");
    }
    return;
  }

  const std::vector<Source>& recordings = prepared.inputs->recordings;
  const Index shift = std::llround(delay / (1 - drift)) - lead_of(filter);
  const Source stretched =
      drift == 0 ? recordings[0] : io::resample(recordings[0], filter.rate / (1 - drift));
  setup.scene.open = side_by_side(delayed(stretched, shift), recordings[1], recordings[2]);
  prepared.reference_shift = shift;
  prepared.notes.push_back(fmt::format(
      "The reference is moved {} samples {}{}.", std::abs(shift), shift < 0 ? "earlier" : "later",
      drift == 0 ? "" : ", and resampled to the microphone's clock"));
}

}  // namespace antiphase
