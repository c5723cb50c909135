#include "jobs/anc/rig.hpp"

#include <algorithm>
#include <cmath>

#include "antiphase/core/error.hpp"
#include "antiphase/experiment/registry.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "dsp/path_effects.hpp"
#include "signals/alignment.hpp"
#include "signals/signal_effects.hpp"
#include "signals/survey.hpp"

namespace antiphase {
namespace {

FirMatrix with_latency(const FirMatrix& paths, const Experiment& experiment) {
  return experiment.latency ? delayed(paths, *experiment.latency) : paths;
}

// Paths from the loudspeakers to `outputs` microphones of some kind.
FirMatrix speaker_paths(const std::string& role, const io::PathFile& file, Index outputs,
                        const std::string& listener, const Experiment& experiment, Inputs& inputs) {
  require_same("mic", file.name, file.paths.outputs, listener, outputs);
  require_same("source", file.name, file.paths.inputs, "the secondary path",
               inputs.scene.secondary.inputs);
  return with_latency(inputs.add_paths(role, file, "source"), experiment);
}

FirMatrix spoilt_estimate(const Experiment& experiment, FirMatrix estimate, Index seed) {
  if (experiment.estimate_error) estimate = perturbed(estimate, *experiment.estimate_error, seed);
  if (experiment.estimate_delay) estimate = delayed(estimate, *experiment.estimate_delay);
  estimate = with_latency(scaled(estimate, experiment.estimate_gain.value_or(1)), experiment);
  if (experiment.estimate_taps) estimate = estimate.tap_range(0, *experiment.estimate_taps);
  if (energy(estimate.values) == 0)
    refuse(
        "Nothing is left of the estimate. Check --estimate-gain, --estimate-delay and "
        "--estimate-taps.");
  return estimate;
}

// A recorded disturbance has no primary path, so its delay is looked for in its first seconds.
std::optional<Index> causal_margin(const Experiment& experiment,
                                   const std::optional<FirMatrix>& primary, Scene scene) {
  std::optional<Index> recorded, margin;
  if (experiment.control == "feedback") {
    recorded = -1;
  } else if (!primary && can_align(scene)) {
    scene.frames = std::min<Index>(scene.frames, std::llround(2 * scene.rate));
    if (const auto found = find_alignment(scene, 0); found && found->delay_is_unique)
      recorded = std::llround(found->delay);
  }
  for (Index m = 0; m < scene.mics(); ++m) {
    const std::optional<Index> noise = recorded || !primary ? recorded : arrival(*primary, m);
    const std::optional<Index> antinoise = arrival(scene.secondary, m);
    if (noise && antinoise) margin = std::min(margin.value_or(*noise), *noise - *antinoise);
  }
  return margin;
}

void add_sensor_noise(const Experiment& experiment, Scene& scene) {
  if (!experiment.mic_snr && !experiment.reference_snr) return;
  const Levels levels = survey(scene, scene.secondary, 1).levels;
  const auto below = [](std::vector<double> rms, std::optional<double> snr) {
    for (double& level : rms) level *= std::pow(10, -snr.value_or(0) / 20);
    return snr ? rms : std::vector<double>();
  };
  scene.open = with_sensor_noise(scene.open, below(levels.reference, experiment.reference_snr),
                                 below(levels.mics, experiment.mic_snr), *experiment.seed);
  scene.random = true;
}

// The loudspeakers emit −y. So a reference microphone hears x − F∗y, to which neutralisation adds
// F̂∗y, and an internal reference is e + Ŝ∗y = d − S∗y + Ŝ∗y.
void close_loops(const Experiment& experiment, Inputs& inputs) {
  Scene& scene = inputs.scene;
  const bool internal = rebuilds_references(experiment);
  const Index external = experiment.control == "feedback" ? 0 : scene.references;
  FirMatrix leak(external, scene.secondary.inputs, 1), model = leak;
  const auto read = [&](const char* role, const std::string& name, const std::string& denominator) {
    return speaker_paths(role,
                         read_rig_paths(experiment, name, denominator, experiment.secondary_axes),
                         external, "the reference", experiment, inputs);
  };
  if (!experiment.feedback.empty())
    leak = read("feedback", experiment.feedback, experiment.feedback_denominator);
  if (experiment.neutralize == "true") model = leak;
  if (!experiment.feedback_estimate.empty())
    model = read("feedback estimate", experiment.feedback_estimate, "");

  const auto with_mics = [&](const FirMatrix& references, const FirMatrix& mics, double sign) {
    return scaled(internal ? stacked(references, mics) : references, sign);
  };
  Route heard{with_mics(leak, scene.secondary, -1), {}, scene.change_at, scene.loudspeaker};
  if (internal && scene.later_secondary) heard.later = with_mics(leak, *scene.later_secondary, -1);
  Route modelled{
      with_mics(model, inputs.estimate, 1), {}, 0, saturating(experiment.estimate_saturation)};
  // Models that are exact cancel the loop, and the run is then as fast as a feedforward one.
  if (!heard.later && heard.effects == modelled.effects)
    heard.paths = sum_of(heard.paths, std::exchange(modelled.paths, {}));
  for (const Route& route : {heard, modelled}) {
    if (route.later || energy(route.paths.values) > 0) scene.returns.push_back(route);
  }
  if (!internal) return;
  scene.open = with_internal_references(scene.open, external > 0);
  scene.references = external + scene.mics();
  inputs.notes.push_back(fmt::format(
      "{} rebuilt from the errors of one sample ago.",
      external > 0 ? "The last references, one for each mic, are" : "The references are"));
}

void require_consistent_rig(const Experiment& experiment) {
  const bool leaks = !experiment.feedback.empty();
  if (!leaks && (experiment.neutralize == "true" || !experiment.feedback_estimate.empty() ||
                 !experiment.feedback_denominator.empty()))
    refuse("Add --feedback: the paths from the loudspeakers to the reference microphones.");
  if (leaks && experiment.control == "feedback")
    refuse(
        "--control feedback has no reference microphone for --feedback to reach. Use --control "
        "hybrid.");
  const bool feedforward = experiment.control.empty() || experiment.control == "feedforward";
  if (experiment.online_modelling && (leaks || !feedforward))
    refuse(
        "--online-modelling needs references that do not hear the loudspeakers. Leave out "
        "--feedback and --control.");
  if (experiment.change_at && experiment.primary_after.empty() &&
      experiment.secondary_after.empty() && experiment.reference_after.empty() &&
      experiment.noise_after.empty())
    refuse(
        "--change-at needs a change. Add --primary-after, --secondary-after, --reference-after or "
        "--noise-after.");
}

}  // namespace

void require_same(const char* noun, const std::string& one, Index one_count,
                  const std::string& other, Index other_count) {
  if (one_count == other_count) return;
  refuse(
      "{} has {}, but {} has {}. Check the files, and name their axes with --primary-axes or "
      "--secondary-axes if they are not mic, then source.",
      one, counted(one_count, noun), other, other_count);
}

io::PathFile read_rig_paths(const Experiment& experiment, const std::string& name,
                            const std::string& denominator, const std::string& axes) {
  io::PathFile file = read_paths(experiment, name, axes);
  if (denominator.empty()) return file;
  const FirMatrix poles = read_paths(experiment, denominator, axes).paths;
  if (poles.outputs * poles.inputs > 1) {
    require_same("mic", denominator, poles.outputs, name, file.paths.outputs);
    require_same("source", denominator, poles.inputs, name, file.paths.inputs);
  }
  if (poles.taps > limits::kDenominatorTaps)
    refuse("{} has {} coefficients, past the limit of {}. Check that it is a denominator.",
           denominator, poles.taps, limits::kDenominatorTaps);
  const auto responses = impulse_responses(file.paths, poles);
  if (!responses) {
    refuse(
        "{} over {} is unstable, or rings for more than {} samples. Check that the second is the "
        "denominator, with a(0) first.",
        name, denominator, limits::kTaps);
  }
  return {name + " over " + denominator, *responses, file.rate};
}

std::vector<Component<EffectType>> saturating(std::optional<double> level) {
  if (!level) return {};
  return {registry::find(registry::effects(), "effect", fmt::format("tanh:level={}", *level))};
}

Index change_frame(const Experiment& experiment, double rate, Index frames) {
  if (!experiment.change_at) return frames / 2;
  if (*experiment.change_at * rate >= static_cast<double>(frames)) {
    refuse("--change-at {:g} is past the end of the run, at {:.4g} s. Choose an earlier time.",
           *experiment.change_at, static_cast<double>(frames) / rate);
  }
  return std::llround(*experiment.change_at * rate);
}

void add_rig_effects(const Experiment& experiment, const std::optional<FirMatrix>& primary,
                     Inputs& inputs) {
  require_consistent_rig(experiment);
  Scene& scene = inputs.scene;
  scene.secondary = with_latency(scene.secondary, experiment);
  scene.loudspeaker = saturating(experiment.saturation);
  for (const auto& effect : registry::find_all(registry::effects(), "effect", experiment.effect))
    scene.loudspeaker.push_back(effect);
  inputs.settled.emplace_back(
      &Experiment::effect, registry::spelled_out(registry::effects(), "effect", experiment.effect));
  if (!experiment.secondary_after.empty()) {
    scene.later_secondary =
        speaker_paths("secondary after",
                      read_paths(experiment, experiment.secondary_after, experiment.secondary_axes),
                      scene.mics(), "the secondary path", experiment, inputs);
  }
  inputs.draw_estimate = [experiment, unspoilt = inputs.estimate](Index seed) {
    return spoilt_estimate(experiment, unspoilt, seed);
  };
  inputs.estimate = inputs.draw_estimate(*experiment.seed);
  // Paths that will be learnt lend only their length to the filter.
  if (experiment.online_modelling) std::ranges::fill(inputs.estimate.values, 0);
  inputs.causal_margin = causal_margin(experiment, primary, scene);
  add_sensor_noise(experiment, scene);
  close_loops(experiment, inputs);
}

}  // namespace antiphase
