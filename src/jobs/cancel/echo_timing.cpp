#include "jobs/cancel/echo_timing.hpp"

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "dsp/path_effects.hpp"
#include "io/audio.hpp"
#include "jobs/cancel/tracking_choice.hpp"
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
}

void note_move(Case& prepared) {
  const Index shift = prepared.reference_shift;
  if (shift == 0) {
    if (prepared.corrected_drift != 0)
      prepared.notes.emplace_back("The reference is resampled to the microphone's clock.");
    return;
  }
  prepared.notes.push_back(fmt::format(
      "The reference is moved {} samples {}{}.", std::abs(shift), shift < 0 ? "earlier" : "later",
      prepared.corrected_drift == 0 ? "" : ", and resampled to the microphone's clock"));
}

bool is_early(const Alignment& alignment, double rate) {
  return 1000 * alignment.delay / rate < -0.5;
}

// `alignment` is empty if no echo was found.
void note_echo(const std::optional<Alignment>& alignment, double rate, Case& prepared) {
  prepared.alignment = alignment;
  if (!alignment) {
    prepared.notes.emplace_back(
        "No echo of the reference stands out in the mixture within a second either way.");
    return;
  }
  const double milliseconds = 1000 * alignment->delay / rate;
  prepared.notes.push_back(
      (is_early(*alignment, rate)
           ? fmt::format("The reference arrives {:.1f} ms after its echo, which no "
                         "live canceller could undo",
                         -milliseconds)
           : fmt::format("The echo comes {:.1f} ms after the reference",
                         std::max(milliseconds, 0.0))) +
      drift_clause(*alignment));
}

void note_limits_of_taps(double rate, Case& prepared) {
  if (prepared.corrected_drift != 0) {
    prepared.notes.emplace_back(
        "Fixed taps cannot hold a drift. The saved ones suit the reference only once it has been "
        "resampled too.");
  }
  if (is_early(*prepared.alignment, rate)) {
    prepared.notes.emplace_back(
        "Taps cannot hold a negative delay, so the saved ones lack the part of the echo that comes "
        "before its reference. To keep it, put that much silence before the mixture.");
  }
}

void use_alignment(const std::optional<Alignment>& alignment, Case& prepared, Setup& setup) {
  const FilterSpec& filter = setup.filter;
  const std::string& wanted = prepared.experiment.align;
  const bool aligning = wanted == "on" || (wanted != "off" && filter.model.type->lead);
  note_echo(alignment, filter.rate, prepared);
  if (!alignment) {
    const bool saw_all = std::max(filter.references, filter.mics()) <= kMostAlignedChannels;
    if (aligning && saw_all) setup.filter.levels.output *= kUnseenEchoLevel;
    return;
  }

  const double delay = alignment->delay, drift = alignment->drift;
  if (!aligning) {
    if (is_early(*alignment, filter.rate) || 2 * delay > static_cast<double>(filter.taps) ||
        drift != 0) {
      prepared.notes.emplace_back(
          "The filter runs on the reference as it is. --align on would line it up first.");
    }
    return;
  }

  const Index lead = lead_of(filter), shift = std::llround(delay / (1 - drift)) - lead;
  move_reference(shift, drift, prepared, setup);
  note_move(prepared);
  if (filter.initial_taps && !are_lined_up(*filter.initial_taps, lead, shift))
    setup.filter.initial_taps = filter.initial_taps->tap_range(
        shift, filter.initial_taps->taps + std::max<Index>(-shift, 0));
  note_limits_of_taps(filter.rate, prepared);
}

// The canceller delays the reference itself. Looking ahead gives it what it cannot have live: a
// reference that leads its echo, on the microphone's clock, and the delay from the first frame on.
void give_head_start(std::optional<Alignment> alignment, EchoTracking& tracking, Case& prepared,
                     Setup& setup) {
  const auto lead = static_cast<double>(lead_of(setup.filter));
  const auto shift_for = [&](double delay) {
    return std::min<Index>(std::llround(delay - lead), 0);
  };
  const double drift = alignment && alignment->drift_is_confirmed ? alignment->drift : 0;
  std::optional<double> delay;
  if (alignment) delay = alignment->delay / (1 - drift);
  Index shift = alignment && alignment->delay_is_unique ? shift_for(*delay) : 0;
  move_reference(shift, drift, prepared, setup);
  if (const std::optional<double> rehearsed = rehearsed_delay(tracking, setup.scene)) {
    const double first = *rehearsed + static_cast<double>(shift);
    if (!alignment || (!alignment->delay_is_unique && std::abs(first - *delay) > lead))
      alignment = Alignment{first * (1 - drift), drift, drift != 0, false};
    delay = first;
  }
  note_echo(alignment, setup.filter.rate, prepared);
  if (!delay) return;
  shift = std::min(shift, shift_for(*delay));
  move_reference(shift, drift, prepared, setup);
  note_move(prepared);
  note_limits_of_taps(setup.filter.rate, prepared);
  tracking.head_start =
      head_start(tracking, setup.filter.levels, *delay - static_cast<double>(shift));
}

}  // namespace

void line_up_reference(Case& prepared, Setup& setup) {
  const Inputs& inputs = *prepared.inputs;
  const Stopwatch stopwatch;
  if (std::optional<EchoTracking> tracking = choose_tracking(prepared, setup)) {
    if (prepared.experiment.live != "true") {
      give_head_start(inputs.find_echo ? inputs.find_echo(prepared.loudest) : std::nullopt,
                      *tracking, prepared, setup);
      prepared.search_seconds += stopwatch.seconds();
    }
    setup.filter.tracking = std::make_shared<const EchoTracking>(*tracking);
    return;
  }
  if (inputs.find_echo) {
    use_alignment(inputs.find_echo(prepared.loudest), prepared, setup);
    if (prepared.reference_shift != 0) prepared.search_seconds += stopwatch.seconds();
  } else if (prepared.experiment.align == "on") {
    refuse("--align on needs half a second of recorded audio at 4 kHz or more. Leave it out.");
  }
  if (const auto saved = saved_conditions(prepared.experiment);
      saved && saved->reference_shift != 0 && prepared.reference_shift == 0 &&
      !inputs.recordings.empty()) {
    move_reference(saved->reference_shift, 0, prepared, setup);
    note_move(prepared);
  }
}

}  // namespace antiphase
