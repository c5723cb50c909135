#include "jobs/cancel/inputs.hpp"

#include <algorithm>

#include "antiphase/experiment/registry.hpp"
#include "core/text.hpp"
#include "setup/offset_choice.hpp"
#include "signals/synthetic_echo.hpp"

namespace antiphase {
namespace {

// A synthetic echo is scaled to its whole signal, which is therefore held in memory.
constexpr Index kLongestSynthetic = Index{1} << 24;
constexpr double kNominalRate = 1000;

// The first rate that a file states or suggests, starting with the mixture's.
double rate_of(const std::vector<const io::SignalFile*>& files, Inputs& inputs) {
  const auto states = [](const io::SignalFile* file) { return file->source.rate > 0; };
  const auto knows = [&](const io::SignalFile* file) {
    return states(file) || file->guessed_rate > 0;
  };
  const auto stated = std::ranges::find_if(files, states);
  const auto unknown = std::ranges::find_if_not(files, knows);
  if (stated != files.end() && unknown != files.end()) {
    refuse("{} is at {:g} Hz, but {} stores no rate. Give that with --rate.",
           (*stated)->source.name, (*stated)->source.rate, (*unknown)->source.name);
  }
  if (stated != files.end()) return (*stated)->source.rate;
  if (const auto guessed = std::ranges::find_if(files, knows); guessed != files.end())
    return (*guessed)->guessed_rate;
  inputs.notes.push_back(fmt::format(
      "No file stores a rate, so times are given as if it were {:g} Hz. Set it with --rate.",
      kNominalRate));
  return kNominalRate;
}

// A high rate alone does not make sound: an oscilloscope has one too. It saves a table or an array,
// and at the rates of audio its trace is short.
bool is_audio(const io::SignalFile& file, double rate) {
  constexpr double kLeastRate = 4000, kMostRate = 384000, kLeastSeconds = 0.5;
  const double seconds =
      static_cast<double>(file.source.frames) / (file.source.rate > 0 ? file.source.rate : rate);
  return rate >= kLeastRate && rate <= kMostRate &&
         (file.format == io::Format::kAudio || seconds >= kLeastSeconds);
}

void load_recordings(const Experiment& experiment, Inputs& inputs) {
  if (experiment.reference.empty() || experiment.mixture.empty()) {
    refuse("Give both --reference, which causes the echo, and --mixture, which holds it.");
  }
  if (!experiment.echo.empty())
    refuse("--echo makes a synthetic mixture. Give only one of --echo and --mixture.");
  io::SignalFile reference = open_signal(experiment, experiment.reference);
  io::SignalFile mixture = open_signal(experiment, experiment.mixture);
  auto clean = experiment.clean.empty() ? std::nullopt
                                        : std::optional(open_signal(experiment, experiment.clean));
  std::vector<const io::SignalFile*> files{&mixture, &reference};
  if (clean) files.push_back(&*clean);
  inputs.scene.rate = experiment.rate ? *experiment.rate : rate_of(files, inputs);
  std::vector<RecordedFile> recordings{{"reference", &reference}, {"mixture", &mixture, true}};
  if (clean) recordings.push_back({"clean", &*clean});
  remove_offsets(experiment, recordings, inputs);
  inputs.recordings = {inputs.add_signal("reference", reference),
                       inputs.add_signal("mixture", mixture)};
  if (clean) {
    if (clean->source.channels != mixture.source.channels) {
      refuse("{} has {}, but {} has {}. Pick the same channels of both.", mixture.source.name,
             counted(mixture.source.channels, "channel"), clean->source.name,
             clean->source.channels);
    }
    inputs.recordings.push_back(inputs.add_signal("clean", *clean));
  }
  inputs.follow_recording(inputs.recordings[1], inputs.recordings, experiment);
  if (clean && inputs.recordings[2].frames < inputs.scene.frames) {
    inputs.clean_frames = inputs.recordings[2].frames;
    inputs.notes.emplace_back("ERLE, SNR and MSE are scored only as far as the clean signal goes.");
  }
  inputs.is_audio = is_audio(mixture, inputs.scene.rate);
  inputs.recordings.resize(3);
  inputs.scene.open =
      side_by_side(inputs.recordings[0], inputs.recordings[1], inputs.recordings[2]);
  inputs.scene.references = reference.source.channels;
  inputs.scene.has_clean = clean.has_value();
  inputs.scene.secondary = FirMatrix::identity(mixture.source.channels);
  inputs.columns = mixture.columns;
  if (!can_align(inputs.scene)) return;
  inputs.find_echo = [scene = inputs.scene, searched = false,
                      found = std::optional<Alignment>()](Index loudest) mutable {
    if (!std::exchange(searched, true)) found = find_alignment(scene, loudest);
    return found;
  };
}

void generate_echo(const Experiment& experiment, Inputs& inputs) {
  Scene& scene = inputs.scene;
  const bool recorded = !experiment.clean.empty();
  io::SignalFile clean;
  if (recorded) {
    clean = open_signal(experiment, experiment.clean);
    if (clean.source.channels > 1)
      refuse("{0} has {1} channels. Pick one, as in '{0}:1'.", clean.source.name,
             clean.source.channels);
    scene.rate = experiment.rate ? *experiment.rate : rate_of({&clean}, inputs);
    inputs.notes.emplace_back("The clean signal's mean is removed before the echo is added.");
  } else {
    scene.rate = experiment.rate.value_or(kBreathingRate);
    const Index frames =
        experiment.seconds ? frames_in(*experiment.seconds, scene.rate) : kBreathingFrames;
    clean.source = synthetic_breathing(scene.rate, frames, *experiment.seed);
  }
  const Source source = inputs.add_signal("clean", clean);
  inputs.set_length({source});
  if (scene.frames > kLongestSynthetic) {
    refuse("A synthetic echo is at most {} samples long, not {}. Shorten it with --seconds.",
           kLongestSynthetic, scene.frames);
  }
  const auto echo =
      registry::find(echo_types(), "echo", experiment.echo.empty() ? "linear" : experiment.echo);
  inputs.settled.emplace_back(&Experiment::echo, echo.name());
  inputs.score_from = 0.5;
  inputs.lines.push_back({"reference", "synthetic white noise", "1 channel"});
  inputs.lines.push_back({"echo", "synthetic, " + echo.name(), "10 dB above the clean signal"});
  scene.open = with_synthetic_echo(source, recorded, *echo.type, scene.frames, *experiment.seed);
  scene.references = 1;
  scene.has_clean = scene.random = true;
  scene.secondary = FirMatrix::identity(1);
  inputs.columns = clean.columns;
}

}  // namespace

Inputs load_cancel(const Experiment& experiment) {
  Inputs inputs(experiment);
  if (experiment.reference.empty() && experiment.mixture.empty()) {
    generate_echo(experiment, inputs);
  } else {
    load_recordings(experiment, inputs);
  }

  inputs.estimate = inputs.scene.secondary;
  return inputs;
}

}  // namespace antiphase
