#include <algorithm>

#include "antiphase/core/limits.hpp"
#include "antiphase/experiment/inputs.hpp"
#include "antiphase/experiment/registry.hpp"
#include "antiphase/sim/noise.hpp"
#include "antiphase/sim/synthetic_paths.hpp"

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
  if (!experiment.disturbance.empty() && experiment.reference.empty()) {
    refuse("{} needs the --reference that was recorded with it.", experiment.disturbance);
  }
}

void add_synthetic_paths(Experiment& experiment, AncFiles& files) {
  if (experiment.channels.empty()) experiment.channels = "4x4x4";
  const std::vector<std::string> parts = split(lower(experiment.channels), 'x');
  if (parts.size() != 3)
    refuse("--channels is references x sources x mics, as in 2x3x5, not '{}'.",
           experiment.channels);
  const auto count = [&](size_t i) {
    return integer_in_range("Each part of --channels", parts[i], 1, limits::kChannels);
  };
  const double rate = experiment.rate.value_or(kSyntheticRate);
  files.primary = {"synthetic band-pass paths", synthetic_primary_paths(count(2), count(0)), rate};
  files.secondary = {"synthetic low-pass paths", synthetic_secondary_paths(count(2), count(1)),
                     rate};
}

AncFiles open_files(Experiment& experiment) {
  AncFiles files;
  if (!experiment.reference.empty()) files.reference = io::open_signal(experiment.reference);
  if (!experiment.disturbance.empty()) files.disturbance = io::open_signal(experiment.disturbance);
  if (!experiment.primary.empty())
    files.primary = io::read_paths(experiment.primary, experiment.primary_axes);
  if (experiment.secondary.empty()) {
    add_synthetic_paths(experiment, files);
  } else {
    files.secondary = io::read_paths(experiment.secondary, experiment.secondary_axes);
  }
  if (!experiment.secondary_estimate.empty()) {
    files.estimate = io::read_paths(experiment.secondary_estimate, experiment.secondary_axes);
  }
  return files;
}

// A recording's rate says nothing of the paths', so only the paths can set the rate of the run.
double rate_of(const AncFiles& files) {
  const auto refuse_unknown = [](const std::string& name) {
    refuse(
        "{} stores no sample rate. Give it with --rate, as in --rate 16000; audio at another rate "
        "is then resampled.",
        name);
  };
  for (const auto* file : {&files.secondary, &files.primary, &files.estimate}) {
    if (*file && (*file)->rate == 0) refuse_unknown((*file)->name);
  }
  for (const auto* file : {&files.reference, &files.disturbance}) {
    if (*file && (*file)->source.rate == 0) refuse_unknown((*file)->source.name);
  }
  return files.secondary->rate;
}

io::SignalFile generate_noise(Experiment& experiment, double rate) {
  const auto noise = registry::find(noise_types(), "noise",
                                    experiment.noise.empty() ? "aircraft" : experiment.noise);
  experiment.noise = noise.options.spec();
  experiment.seconds = experiment.seconds.value_or(kSyntheticSeconds);
  return {synthetic_noise(*noise.type, noise.options, rate, frames_in(*experiment.seconds, rate),
                          *experiment.seed),
          io::Format::kAudio,
          {}};
}

void require_same(const char* noun, const std::string& one, Index one_count,
                  const std::string& other, Index other_count) {
  if (one_count == other_count) return;
  refuse(
      "{} has {}, but {} has {}. Check the files, and name their axes with --primary-axes or "
      "--secondary-axes if they are not mic, then source.",
      one, counted(one_count, noun), other, other_count);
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
  inputs.notes.push_back(fmt::format(
      "The one channel of the reference feeds all {} inputs of the primary path.", wanted));
  return select_channels(reference, std::vector<Index>(wanted, 0));
}

}  // namespace

Inputs load_anc(Experiment& experiment) {
  require_consistent(experiment);
  const AncFiles files = open_files(experiment);
  Inputs inputs;
  Scene& scene = inputs.scene;
  scene.rate = experiment.rate ? *experiment.rate : rate_of(files);
  experiment.rate = scene.rate;
  scene.random = !files.reference;

  const io::SignalFile reference_file =
      files.reference ? *files.reference : generate_noise(experiment, scene.rate);
  Source reference = inputs.add_signal("reference", reference_file);
  const io::PathFile& secondary = *files.secondary;
  if (files.primary) {
    require_same("mic", files.primary->name, files.primary->paths.outputs, secondary.name,
                 secondary.paths.outputs);
    reference = feed_primary_inputs(reference, *files.primary, inputs);
    scene.open =
        through_primary_path(reference, inputs.add_paths("primary", *files.primary, "reference"));
    inputs.set_length({reference}, experiment.seconds);
  } else {
    const Source disturbance = inputs.add_signal("disturbance", *files.disturbance);
    require_same("mic", secondary.name, secondary.paths.outputs, disturbance.name,
                 disturbance.channels);
    scene.open = side_by_side(reference, disturbance);
    inputs.set_length({reference, disturbance}, experiment.seconds);
    inputs.columns = files.disturbance->columns;
  }
  if (inputs.columns.empty() && reference_file.format == io::Format::kTable) {
    for (Index mic = 1; mic <= secondary.paths.outputs; ++mic)
      inputs.columns.push_back(fmt::format("mic {}", mic));
  }
  scene.references = reference.channels;
  inputs.estimate = scene.secondary = inputs.add_paths("secondary", secondary, "source");
  if (files.estimate) {
    require_same("mic", files.estimate->name, files.estimate->paths.outputs, secondary.name,
                 secondary.paths.outputs);
    require_same("source", files.estimate->name, files.estimate->paths.inputs, secondary.name,
                 secondary.paths.inputs);
    inputs.estimate = inputs.add_paths("estimate", *files.estimate, "source");
  }
  return inputs;
}

}  // namespace antiphase
