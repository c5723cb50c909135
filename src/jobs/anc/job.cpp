#include "setup/job.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "dsp/path_effects.hpp"
#include "dsp/weighting.hpp"
#include "jobs/anc/rig.hpp"
#include "report/findings.hpp"
#include "report/summary.hpp"
#include "setup/settings.hpp"
#include "signals/signal_effects.hpp"

namespace antiphase {
namespace {

using E = Experiment;
using report::scoring_span, report::seconds_of;

std::vector<Setting> anc_settings() {
  constexpr double kMostDelay = 65536;
  std::vector<Setting> all;
  add_settings(
      all, "Inputs", Affects::kInputs,
      {file_setting("primary", &E::primary, "The paths from the references to the microphones",
                    {.replaces = {"disturbance", "channels"}}),
       file_setting("disturbance", &E::disturbance,
                    "The microphones recorded with control off, instead of --primary",
                    {.replaces = {"primary", "channels"}}),
       file_setting("secondary", &E::secondary, "The paths S from the sources to the microphones",
                    {.replaces = {"channels"}}),
       file_setting("secondary-estimate", &E::secondary_estimate,
                    "What the controller takes S to be (default: S itself)"),
       file_setting("primary-denominator", &E::primary_denominator,
                    "Makes --primary the numerators of IIR filters, with these denominators"),
       file_setting("secondary-denominator", &E::secondary_denominator, "The same for --secondary"),
       setting("primary-axes", &E::primary_axes,
               "The axes of the primary array, such as mic,tap,source"),
       setting("secondary-axes", &E::secondary_axes,
               "The axes of the secondary array and of its estimate"),
       setting("noise", &E::noise, "A synthetic noise, instead of --reference (default: aircraft)",
               {.replaces = {"reference"}, .label = "synthetic "}),
       setting("channels", &E::channels,
               "References x sources x mics of the synthetic paths (default: 4x4x4)")});
  add_settings(
      all, "Rig", Affects::kInputs,
      {setting("control", &E::control,
               "feedback rebuilds its references from the errors; hybrid has both kinds",
               {.choices = {"feedforward", "feedback", "hybrid"}, .label = ""}),
       setting("mic-snr", &E::mic_snr,
               "Adds white noise this many dB below each error microphone's disturbance",
               {.low = -100, .high = 300}),
       setting("reference-snr", &E::reference_snr, "The same for each reference",
               {.low = -100, .high = 300}),
       setting("latency", &E::latency,
               "Samples that the converters add to every path from a loudspeaker, and its estimate",
               {.high = kMostDelay}),
       setting("saturation", &E::saturation,
               "The loudspeakers emit level·tanh(y/level), with this level",
               {.low = Setting::kTiny, .high = Setting::kHuge}),
       setting("effect", &E::effect,
               "What happens to the outputs before the secondary paths, after any --saturation. "
               "Join several with +"),
       setting("distortion", &E::distortion,
               "The noise enters the primary path as x + a·x² + b·x³ ..., given as a/b"),
       setting("estimate-gain", &E::estimate_gain, "Multiplies the estimate Ŝ",
               {.low = -1e6, .high = 1e6}),
       setting("estimate-delay", &E::estimate_delay,
               "Delays Ŝ by this many samples, which may be negative or a fraction",
               {.low = -kMostDelay, .high = kMostDelay}),
       setting("estimate-error", &E::estimate_error,
               "Adds a random error to each path of Ŝ: 0.1 is 10% of its norm", {.high = 1000}),
       setting("estimate-taps", &E::estimate_taps, "Cuts Ŝ to this many taps",
               {.low = 1, .high = limits::kTaps}),
       setting("estimate-saturation", &E::estimate_saturation,
               "Back-propagates through a saturation of this level, ahead of Ŝ",
               {.low = Setting::kTiny, .high = Setting::kHuge}),
       setting("estimate-uncertainty", &E::estimate_uncertainty,
               "How wrong newton should take Ŝ to be: 0.1 is 10% of its norm (default: what is "
               "known of Ŝ)",
               {.high = 1000}),
       setting("online-modelling", &E::online_modelling,
               "Learns Ŝ during the run, with auxiliary noise at this level in dB, such as -15, "
               "against the disturbance",
               {.low = -100, .high = 20}),
       switch_setting("same-estimate", &E::same_estimate,
                      "Gives every trial the first one's error in Ŝ and its auxiliary noise"),
       file_setting("feedback", &E::feedback, "The paths from the sources back to the references"),
       file_setting("feedback-denominator", &E::feedback_denominator,
                    "Makes --feedback the numerators of IIR filters"),
       switch_setting("neutralize", &E::neutralize,
                      "Takes that feedback out again, with an exact model"),
       file_setting("feedback-estimate", &E::feedback_estimate, "Takes it out with this model"),
       file_setting("primary-after", &E::primary_after, "The primary paths after the change"),
       file_setting("secondary-after", &E::secondary_after,
                    "The true secondary paths after the change; Ŝ stays"),
       file_setting("reference-after", &E::reference_after, "The noise recording after the change",
                    {.replaces = {"noise-after"}}),
       setting("noise-after", &E::noise_after, "The synthetic noise after the change",
               {.replaces = {"reference-after"}}),
       setting("change-at", &E::change_at,
               "The second of the change (default: halfway, or where the first recording ends)",
               {.high = 1e9})});
  return all;
}

// The last references are e + Ŝ∗y, so a change of Ŝ changes what the outputs add to them.
void change_rebuilt_references(const Case& one, const FirMatrix& change, Scene& scene) {
  const FirMatrix others(scene.references - scene.mics(), change.inputs, 1);
  const FirMatrix paths = with_output_gains(stacked(others, change), one.reference_gains);
  const auto effects = saturating(one.experiment.estimate_saturation);
  const auto alike = std::ranges::find_if(
      scene.returns, [&](const Route& route) { return !route.later && route.effects == effects; });
  if (alike == scene.returns.end()) {
    scene.returns.push_back({paths, {}, 0, effects});
  } else {
    alike->paths = sum_of(alike->paths, paths);
  }
}

struct Anc final : FilterJob {
  Anc() {
    name = "anc";
    help = "Simulate active noise control; with no inputs, on synthetic ones";
    settings = anc_settings();
    title = "Active noise control";
    disturbance_name = "control off";
    error_name = "control on";
    reduction_name = "Noise reduction";
    cancels_everything = true;
    last_metric = {"output_power", "output power", [](const Score& score) { return score.effort; }};
  }

  Inputs load(const Experiment& request) const override { return load_anc(request); }

  std::string default_algorithm(const Experiment& /*request*/, const Inputs& /*inputs*/,
                                std::vector<std::string>& /*notes*/) const override {
    return "nlms";
  }

  Index default_taps(const Inputs& /*inputs*/, bool costly) const override {
    return costly ? 128 : 512;
  }

  // A trial draws an error in Ŝ, or a probe.
  bool draws_filters(const Experiment& experiment, const FilterSpec& filter) const override {
    if (experiment.same_estimate == "true") return false;
    const bool uses_estimate = !filter.frozen || rebuilds_references(experiment);
    return experiment.online_modelling || (experiment.estimate_error > 0 && uses_estimate);
  }

  void draw_filter(const Case& one, Index seed, Setup& setup) const override {
    FilterSpec& filter = setup.filter;
    if (filter.modelling) {
      const auto modelling = std::make_shared<Modelling>(*filter.modelling);
      modelling->seed = seed;
      filter.modelling = modelling;
      return;
    }
    const FirMatrix estimate = one.inputs->draw_estimate(seed);
    filter.estimate = filter.weighting ? in_series(estimate, *filter.weighting) : estimate;
    if (rebuilds_references(one.experiment))
      change_rebuilt_references(one, sum_of(estimate, scaled(one.inputs->estimate, -1)),
                                setup.scene);
  }

  std::vector<std::string> findings(const Case& one, const Outcome& outcome) const override {
    std::vector<std::string> lines;
    const Score pooled = outcome.pooled();
    if (outcome.layout.scored_from > 0)
      lines.push_back(
          fmt::format("{}: {:.2f} dB.", scoring_span(one, outcome), pooled.scored.reduction_db()));
    lines.push_back(
        fmt::format("Control effort: the RMS of an output is {:.3g}.",
                    std::sqrt(pooled.effort / static_cast<double>(one.setup->filter.sources()))));
    const auto& modelling = one.setup->filter.modelling;
    if (modelling && modelling->waiting_frames() > outcome.layout.last_from) {
      lines.emplace_back(
          "The run ended about when control could start, or before. Give it more --seconds.");
    } else if (std::abs(pooled.last.reduction_db()) < 0.2 && one.takes_step()) {
      lines.emplace_back(
          "It learnt next to nothing. Check the sign and the delay of the secondary-path estimate, "
          "that the taps "
          "reach past the primary path's delay, and the step.");
    }
    return lines;
  }

  // Arrivals are known to a sample or two, so a margin that small counts as none.
  std::string limit_finding(const Case& one, const Outcome& outcome) const override {
    const std::optional<Index> margin = one.inputs->causal_margin;
    if (!margin)
      return "Causal margin: unknown, since the recording shows no single clear delay. Tones alone "
             "cannot show one.";
    std::string line = fmt::format("Causal margin: {:.4g} ms ({}).",
                                   1000 * seconds_of(one, *margin), counted(*margin, "sample"));
    if (*margin > 2 || outcome.pooled().last.reduction_db() > 30) return line;
    return line +
           " The anti-noise has no time to get ahead of the noise, so only what can be predicted, "
           "such as tones, is cancelled. That is the limit here, not the algorithm: " +
           (one.experiment.control == "feedback"
                ? "add a reference microphone, or cut the latency."
                : "move the reference upstream, or cut the latency.");
  }

  Figures figures(const Case& one) const override {
    const std::optional<Index> margin = one.inputs->causal_margin;
    return margin ? Figures{{"causal_margin_ms", 1000 * seconds_of(one, *margin)}} : Figures();
  }
};

}  // namespace

const Job& anc_job() {
  static const Anc job;
  return job;
}

}  // namespace antiphase
