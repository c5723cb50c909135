#include <algorithm>

#include "antiphase/experiment/registry.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "jobs/anc/rig.hpp"
#include "setup/offset_choice.hpp"
#include "signals/noise.hpp"
#include "signals/signal_effects.hpp"
#include "signals/synthetic_paths.hpp"

namespace antiphase {
namespace {

constexpr double kSyntheticRate = 16000;
constexpr double kSyntheticSeconds = 10;

struct AncFiles {
  std::optional<io::SignalFile> reference, disturbance;
  std::optional<io::PathFile> primary, secondary, estimate;
};

void require_consistent(const Experiment& experiment) {
  const auto refuse_both = [](const std::string& one, const std::string& other, const char* names) {
    if (!one.empty() && !other.empty()) refuse("Give only one of {}.", names);
  };
  refuse_both(experiment.primary, experiment.disturbance, "--primary and --disturbance");
  refuse_both(experiment.reference, experiment.noise, "--reference and --noise");
  refuse_both(experiment.secondary, experiment.channels, "--secondary and --channels");
  const bool has_noise_path = !experiment.primary.empty() || !experiment.disturbance.empty();
  if (has_noise_path && experiment.secondary.empty()) {
    refuse("Add --secondary: the paths from the loudspeakers to the same microphones.");
  }
  if (!has_noise_path && !experiment.secondary.empty()) {
    refuse("{} needs a noise to cancel. Add --primary, or --disturbance.", experiment.secondary);
  }
  if (experiment.secondary.empty() &&
      !(experiment.primary_denominator + experiment.secondary_denominator).empty())
    refuse("A denominator needs its numerators. Add --primary and --secondary.");
  refuse_both(experiment.reference_after, experiment.noise_after,
              "--reference-after and --noise-after");
  if (experiment.disturbance.empty()) return;
  if (experiment.reference.empty() && experiment.control != "feedback") {
    refuse("{} needs the --reference that was recorded with it, or --control feedback.",
           experiment.disturbance);
  }
  if (!(experiment.primary_after + experiment.reference_after + experiment.noise_after +
        experiment.distortion + experiment.primary_denominator)
           .empty())
    refuse("{} was recorded, so its noise and its primary path cannot be changed. Use --primary.",
           experiment.disturbance);
}

void add_synthetic_paths(const Experiment& experiment, AncFiles& files, Inputs& inputs) {
  const std::string channels = experiment.channels.empty() ? "4x4x4" : experiment.channels;
  inputs.settled.emplace_back(&Experiment::channels, channels);
  const std::vector<std::string> parts = split(lower(channels), 'x');
  if (parts.size() != 3)
    refuse("--channels is references x sources x mics, as in 2x3x5, not '{}'.", channels);
  const auto count = [&](size_t i) {
    return integer_in_range("Each part of --channels", parts[i], 1, limits::kChannels);
  };
  // Making this many paths would itself take seconds.
  if (64 * static_cast<double>(count(0) * count(1) * experiment.taps.value_or(1)) >
      limits::kRunBytes)
    refuse(
        "--channels {} with this many taps is past the limit of {:.0f} GB of memory. Use fewer of "
        "either.",
        channels, limits::kRunBytes / 1e9);
  const double rate = experiment.rate.value_or(kSyntheticRate);
  files.primary = {"synthetic band-pass paths", synthetic_primary_paths(count(2), count(0)), rate};
  files.secondary = {"synthetic low-pass paths", synthetic_secondary_paths(count(2), count(1)),
                     rate};
}

AncFiles open_files(const Experiment& experiment, Inputs& inputs) {
  AncFiles files;
  if (!experiment.reference.empty())
    files.reference = open_signal(experiment, experiment.reference);
  if (!experiment.disturbance.empty())
    files.disturbance = open_signal(experiment, experiment.disturbance);
  if (!experiment.primary.empty())
    files.primary = read_rig_paths(experiment, experiment.primary, experiment.primary_denominator,
                                   experiment.primary_axes);
  if (experiment.secondary.empty()) {
    add_synthetic_paths(experiment, files, inputs);
  } else {
    files.secondary = read_rig_paths(experiment, experiment.secondary,
                                     experiment.secondary_denominator, experiment.secondary_axes);
  }
  if (!experiment.secondary_estimate.empty()) {
    files.estimate =
        read_paths(experiment, experiment.secondary_estimate, experiment.secondary_axes);
  }
  return files;
}

io::SignalFile generate_noise(const Experiment& experiment, Setting::Text field, Index seed,
                              Inputs& inputs) {
  const std::string& spec = experiment.*field;
  const auto noise = registry::find(noise_types(), "noise", spec.empty() ? "aircraft" : spec);
  inputs.settled.emplace_back(field, noise.options.spec());
  const double rate = inputs.scene.rate;
  return {synthetic_noise(*noise.type, noise.options, rate, frames_in(inputs.seconds.value(), rate),
                          seed),
          io::Format::kAudio,
          {}};
}

Source feed_primary_inputs(const Source& reference, const io::PathFile& primary, Inputs& inputs) {
  const Index wanted = primary.paths.inputs;
  if (reference.channels == wanted) return reference;
  if (reference.channels > 1) {
    refuse(
        "{0} has {1} channels, but {2} takes {3}. Pick channels, as in '{0}:1', or name the axes "
        "with --primary-axes.",
        reference.name, reference.channels, primary.name, counted(wanted, "reference"));
  }
  const std::string note = fmt::format(
      "The one channel of the reference feeds all {} inputs of the primary path.", wanted);
  if (std::ranges::count(inputs.notes, note) == 0) inputs.notes.push_back(note);
  return select_channels(reference, std::vector<Index>(wanted, 0));
}

// The noise that reaches the primary paths. It sets the length of the run, and the time of a
// change.
Source open_noise(const Experiment& experiment, const AncFiles& files, Inputs& inputs) {
  Scene& scene = inputs.scene;
  const auto open = [&](const char* role, const io::SignalFile& file) {
    return feed_primary_inputs(inputs.add_signal(role, file), *files.primary, inputs);
  };
  scene.random = !files.reference || !experiment.noise_after.empty();
  Source first = open("reference", files.reference ? *files.reference
                                                   : generate_noise(experiment, &Experiment::noise,
                                                                    *experiment.seed, inputs));
  if (experiment.reference_after.empty() && experiment.noise_after.empty()) {
    inputs.set_length({first});
    scene.change_at = change_frame(experiment, scene.rate, scene.frames);
    return first;
  }
  const bool recorded = experiment.noise_after.empty();
  io::SignalFile after =
      recorded ? open_signal(experiment, experiment.reference_after)
               : generate_noise(experiment, &Experiment::noise_after, *experiment.seed + 1, inputs);
  if (recorded) remove_offsets(experiment, {{"reference after", &after}}, inputs);
  const Source second = open("reference after", after);
  const Index frames = inputs.seconds ? frames_in(*inputs.seconds, scene.rate) : 2 * first.frames;
  scene.change_at = std::min(change_frame(experiment, scene.rate, frames), first.frames);
  const Source both = followed_by(first, scene.change_at, second);
  inputs.set_length({both});
  return both;
}

std::vector<double> distortion_of(const std::string& text) {
  std::vector<double> coefficients;
  for (const std::string& item : split(text, '/'))
    coefficients.push_back(
        number_in_range("Each of --distortion, as in 0.5/0.2,", item, -1e9, 1e9));
  return coefficients;
}

// Returns the first primary paths.
FirMatrix add_simulated_noise(const Experiment& experiment, const AncFiles& files, Inputs& inputs) {
  Scene& scene = inputs.scene;
  const Source noise = open_noise(experiment, files, inputs);
  const auto through = [&](const char* role, const io::PathFile& file) {
    require_same("mic", file.name, file.paths.outputs, files.secondary->name,
                 files.secondary->paths.outputs);
    require_same("reference", file.name, file.paths.inputs, files.primary->name, noise.channels);
    const FirMatrix paths = inputs.add_paths(role, file, "reference");
    return std::pair(paths,
                     through_primary_path(noise, paths, distortion_of(experiment.distortion)));
  };
  const auto [primary, open] = through("primary", *files.primary);
  scene.open = open;
  scene.references = noise.channels;
  if (!experiment.primary_after.empty())
    scene.open = switched(open,
                          through("primary after", read_paths(experiment, experiment.primary_after,
                                                              experiment.primary_axes))
                              .second,
                          scene.change_at);
  return primary;
}

void add_recorded_noise(const Experiment& experiment, const AncFiles& files, Inputs& inputs) {
  Scene& scene = inputs.scene;
  std::vector<Source> signals;
  if (files.reference) signals.push_back(inputs.add_signal("reference", *files.reference));
  signals.push_back(inputs.add_signal("disturbance", *files.disturbance));
  require_same("mic", files.secondary->name, files.secondary->paths.outputs, signals.back().name,
               signals.back().channels);
  scene.open = side_by_side(signals.front(), signals.back());
  scene.references = signals.front().channels;
  inputs.follow_recording(signals.back(), signals, experiment);
  scene.change_at = change_frame(experiment, scene.rate, scene.frames);
  inputs.columns = files.disturbance->columns;
}

}  // namespace

Inputs load_anc(const Experiment& experiment) {
  require_consistent(experiment);
  Inputs inputs(experiment);
  AncFiles files = open_files(experiment, inputs);
  if (files.primary && (!files.reference || !experiment.noise_after.empty()))
    inputs.seconds = experiment.seconds.value_or(kSyntheticSeconds);
  Scene& scene = inputs.scene;
  // A recording's rate says nothing of the paths', so only the paths can set the rate of the run.
  inputs.needs_stored_rates = !experiment.rate;
  scene.rate = experiment.rate.value_or(files.secondary->rate);
  if (scene.rate == 0) refuse_unknown_rate(files.secondary->name);

  std::vector<RecordedFile> recordings;
  if (files.reference) recordings.push_back({"reference", &*files.reference});
  if (files.disturbance) recordings.push_back({"disturbance", &*files.disturbance, true});
  remove_offsets(experiment, recordings, inputs);

  std::optional<FirMatrix> primary;
  if (files.primary) {
    primary = add_simulated_noise(experiment, files, inputs);
  } else {
    add_recorded_noise(experiment, files, inputs);
  }
  const io::PathFile& secondary = *files.secondary;
  if (inputs.columns.empty() && files.reference && files.reference->format == io::Format::kTable) {
    for (Index mic = 1; mic <= secondary.paths.outputs; ++mic)
      inputs.columns.push_back(fmt::format("mic {}", mic));
  }

  inputs.estimate = scene.secondary = inputs.add_paths("secondary", secondary, "source");
  if (files.estimate) {
    require_same("mic", files.estimate->name, files.estimate->paths.outputs, secondary.name,
                 secondary.paths.outputs);
    require_same("source", files.estimate->name, files.estimate->paths.inputs, secondary.name,
                 secondary.paths.inputs);
    inputs.estimate = inputs.add_paths("estimate", *files.estimate, "source");
  }
  const FirMatrix given = inputs.estimate;
  add_rig_effects(experiment, primary, inputs);
  inputs.uncertainty = uncertainty_of_estimate(experiment, scene, given, files.estimate);
  return inputs;
}

}  // namespace antiphase
