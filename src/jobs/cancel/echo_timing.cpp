#include "jobs/cancel/echo_timing.hpp"

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "dsp/path_effects.hpp"
#include "io/audio.hpp"
#include "setup/training_choice.hpp"

namespace antiphase {
namespace {

// With no echo to be seen, the filter should expect a faint one, or it fits the near end's voice.
constexpr double kUnseenEchoLevel = 0.03;

// Samples of the filter that come before the echo's first arrival.
Index lead_of(const FilterSpec& filter) {
  const auto& lead = filter.model.type->lead;
  return lead ? lead(filter.sizes(1)) : std::min(filter.taps / 8, longest_lead(filter.rate));
}

// Whether taps are for the moved reference already, as those in results of format 1 are. Their echo
// then starts near `lead`, not `lead + shift`, and no move has padded them with zeros.
bool are_lined_up(const FirMatrix& taps, Index lead, Index shift) {
  const auto is_zero = [&](Index tap) { return energy(taps.tap_range(tap, 1).values) == 0; };
  if (is_zero(0) || is_zero(taps.taps - 1)) return false;
  Index first = taps.taps;
  for (Index output = 0; output < taps.outputs; ++output)
    first = std::min(first, arrival(taps, output).value_or(first));
  return std::abs(first - lead) < std::abs(first - lead - shift);
}

std::string drift_clause(const Alignment& alignment) {
  if (!alignment.drift_is_confirmed) {
    return fmt::format(
        ", in at least a part of the recording. The clocks' drift is unknown: the echo is too "
        "faint, brief or changeable to show it, or it is over {:.0f} ppm.",
        1e6 * kMostDrift);
  }
  return alignment.drift == 0
             ? "; the clocks do not drift."
             : fmt::format("; the clocks drift by {:+.0f} ppm.", 1e6 * alignment.drift);
}

// Gives the filter its reference `shift` frames later, or earlier if that is negative, after
// stretching the reference to make up for `drift`.
void move_reference(Index shift, double drift, Case& prepared, Setup& setup) {
  const std::vector<Source>& recordings = prepared.inputs->recordings;
  Source reference = recordings[0];
  if (drift != 0) reference = io::resample(reference, setup.scene.rate / (1 - drift));
  setup.scene.open = side_by_side(delayed(reference, shift), recordings[1], recordings[2]);
  prepared.reference_shift = shift;
  prepared.corrected_drift = drift;
  prepared.notes.push_back(fmt::format(
      "The reference is moved {} samples {}{}.", std::abs(shift), shift < 0 ? "earlier" : "later",
      drift == 0 ? "" : ", and resampled to the microphone's clock"));
}

// `alignment` is empty if no echo was found.
void use_alignment(const std::optional<Alignment>& alignment, Case& prepared, Setup& setup) {
  const FilterSpec& filter = setup.filter;
  const std::string& wanted = prepared.experiment.align;
  const bool aligning = wanted == "on" || (wanted != "off" && filter.model.type->lead);
  prepared.alignment = alignment;
  if (!alignment) {
    prepared.notes.emplace_back(
        "No echo of the reference stands out in the mixture within a second either way.");
    const bool saw_all = std::max(filter.references, filter.mics()) <= kMostAlignedChannels;
    if (aligning && saw_all) setup.filter.levels.output *= kUnseenEchoLevel;
    return;
  }

  const double delay = alignment->delay, drift = alignment->drift;
  const double milliseconds = 1000 * delay / filter.rate;
  prepared.notes.push_back(
      (milliseconds < -0.5 ? fmt::format("The reference arrives {:.1f} ms after its echo, which no "
                                         "live canceller could undo",
                                         -milliseconds)
                           : fmt::format("The echo comes {:.1f} ms after the reference",
                                         std::max(milliseconds, 0.0))) +
      drift_clause(*alignment));
  if (!aligning) {
    if (milliseconds < -0.5 || 2 * delay > static_cast<double>(filter.taps) || drift != 0) {
      prepared.notes.emplace_back(
          "The filter runs on the reference as it is. --align on would line it up first.");
    }
    return;
  }

  const Index lead = lead_of(filter), shift = std::llround(delay / (1 - drift)) - lead;
  move_reference(shift, drift, prepared, setup);
  if (filter.initial_taps && !are_lined_up(*filter.initial_taps, lead, shift))
    setup.filter.initial_taps = filter.initial_taps->tap_range(
        shift, filter.initial_taps->taps + std::max<Index>(-shift, 0));
  if (drift != 0) {
    prepared.notes.emplace_back(
        "Fixed taps cannot hold a drift. The saved ones suit the reference only once it has been "
        "resampled too.");
  }
  if (milliseconds < -0.5) {
    prepared.notes.emplace_back(
        "Taps cannot hold a negative delay, so the saved ones lack the part of the echo that comes "
        "before its reference. To keep it, put that much silence before the mixture.");
  }
}

}  // namespace

void line_up_reference(Case& prepared, Setup& setup) {
  const Inputs& inputs = *prepared.inputs;
  if (inputs.find_echo) {
    const Stopwatch stopwatch;
    use_alignment(inputs.find_echo(prepared.loudest), prepared, setup);
    if (prepared.reference_shift != 0) prepared.search_seconds += stopwatch.seconds();
  } else if (prepared.experiment.align == "on") {
    refuse("--align on needs half a second of recorded audio at 4 kHz or more. Leave it out.");
  }
  if (const auto saved = saved_conditions(prepared.experiment);
      saved && saved->reference_shift != 0 && prepared.reference_shift == 0 &&
      !inputs.recordings.empty())
    move_reference(saved->reference_shift, 0, prepared, setup);
}

}  // namespace antiphase
