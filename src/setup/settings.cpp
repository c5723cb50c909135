#include "antiphase/experiment/experiment.hpp"

#include <algorithm>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace antiphase {
namespace {

using E = Experiment;
constexpr double kTiny = 1e-36;
constexpr double kHuge = 1e36;

std::vector<Setting> input_settings() {
  const std::string group = "Inputs";
  return {
      {.name = "reference",
       .field = &E::reference,
       .help = "The reference signal x, as [time, channel]",
       .group = group,
       .is_file = true,
       .replaces = {"noise", "echo"}},
      {.name = "mixture",
       .field = &E::mixture,
       .help = "The signal d that holds the echo, as [time, channel]",
       .group = group,
       .job = "cancel",
       .is_file = true,
       .replaces = {"echo"}},
      {.name = "clean",
       .field = &E::clean,
       .help = "What should be left of it, for scoring; with no mixture, an echo is added to it",
       .group = group,
       .job = "cancel",
       .is_file = true},
      {.name = "echo",
       .field = &E::echo,
       .help = "A synthetic echo path, instead of --reference and --mixture",
       .group = group,
       .job = "cancel",
       .replaces = {"reference", "mixture"}},
      {.name = "primary",
       .field = &E::primary,
       .help = "The paths from the references to the microphones",
       .group = group,
       .job = "anc",
       .is_file = true,
       .replaces = {"disturbance", "channels"}},
      {.name = "disturbance",
       .field = &E::disturbance,
       .help = "The microphones recorded with control off, instead of --primary",
       .group = group,
       .job = "anc",
       .is_file = true,
       .replaces = {"primary", "channels"}},
      {.name = "secondary",
       .field = &E::secondary,
       .help = "The paths S from the sources to the microphones",
       .group = group,
       .job = "anc",
       .is_file = true,
       .replaces = {"channels"}},
      {.name = "secondary-estimate",
       .field = &E::secondary_estimate,
       .help = "What the controller takes S to be (default: S itself)",
       .group = group,
       .job = "anc",
       .is_file = true},
      {.name = "primary-denominator",
       .field = &E::primary_denominator,
       .help = "Makes --primary the numerators of IIR filters, with these denominators",
       .group = group,
       .job = "anc",
       .is_file = true},
      {.name = "secondary-denominator",
       .field = &E::secondary_denominator,
       .help = "The same for --secondary",
       .group = group,
       .job = "anc",
       .is_file = true},
      {.name = "primary-axes",
       .field = &E::primary_axes,
       .help = "The axes of the primary array, such as mic,tap,source",
       .group = group,
       .job = "anc"},
      {.name = "secondary-axes",
       .field = &E::secondary_axes,
       .help = "The axes of the secondary array and of its estimate",
       .group = group,
       .job = "anc"},
      {.name = "noise",
       .field = &E::noise,
       .help = "A synthetic noise, instead of --reference (default: aircraft)",
       .group = group,
       .job = "anc",
       .replaces = {"reference"}},
      {.name = "channels",
       .field = &E::channels,
       .help = "References x sources x mics of the synthetic paths (default: 4x4x4)",
       .group = group,
       .job = "anc"},
      {.name = "rate",
       .field = &E::rate,
       .help = "The rate of the run in hertz, and of files that store none",
       .group = group,
       .low = 1e-6,
       .high = limits::kRate},
      {.name = "seconds",
       .field = &E::seconds,
       .help = "How long to run (default: the whole recording, or 10 s of synthetic noise)",
       .group = group,
       .low = 1e-9,
       .high = 1e9},
      {.name = "length",
       .field = &E::length,
       .help = "Ends with the microphones' recording (the default), or with the shortest signal",
       .group = group,
       .choices = {"recording", "shortest"}},
      {.name = "header-rate",
       .field = &E::header_rate,
       .help = "use (the default) takes the rate in a table's header; ignore takes --rate for it",
       .group = group,
       .choices = {"use", "ignore"}},
      {.name = "ringing",
       .field = &E::ringing,
       .help = "keep (the default) preserves the gain of a resampled path; cut drops the "
               "resampler's ringing outside its taps",
       .group = group,
       .choices = {"keep", "cut"}},
      {.name = "offsets",
       .field = &E::offsets,
       .help = "Takes each recorded channel's mean out; auto does so if one has a clear offset",
       .group = group,
       .choices = {"auto", "remove", "keep"}}};
}

std::vector<Setting> rig_settings() {
  constexpr double kMostDelay = 65536;
  std::vector<Setting> all{
      {.name = "control",
       .field = &E::control,
       .help = "feedback rebuilds its references from the errors; hybrid has both kinds",
       .choices = {"feedforward", "feedback", "hybrid"}},
      {.name = "mic-snr",
       .field = &E::mic_snr,
       .help = "Adds white noise this many dB below each error microphone's disturbance",
       .low = -100,
       .high = 300},
      {.name = "reference-snr",
       .field = &E::reference_snr,
       .help = "The same for each reference",
       .low = -100,
       .high = 300},
      {.name = "latency",
       .field = &E::latency,
       .help = "Samples that the converters add to every path from a loudspeaker, and its estimate",
       .high = kMostDelay},
      {.name = "saturation",
       .field = &E::saturation,
       .help = "The loudspeakers emit level·tanh(y/level), with this level",
       .low = kTiny,
       .high = kHuge},
      {.name = "effect",
       .field = &E::effect,
       .help = "What happens to the outputs before the secondary paths, after any --saturation. "
               "Join several with +"},
      {.name = "distortion",
       .field = &E::distortion,
       .help = "The noise enters the primary path as x + a·x² + b·x³ ..., given as a/b"},
      {.name = "estimate-gain",
       .field = &E::estimate_gain,
       .help = "Multiplies the estimate Ŝ",
       .low = -1e6,
       .high = 1e6},
      {.name = "estimate-delay",
       .field = &E::estimate_delay,
       .help = "Delays Ŝ by this many samples, which may be negative or a fraction",
       .low = -kMostDelay,
       .high = kMostDelay},
      {.name = "estimate-error",
       .field = &E::estimate_error,
       .help = "Adds a random error to each path of Ŝ: 0.1 is 10% of its norm",
       .high = 1000},
      {.name = "estimate-taps",
       .field = &E::estimate_taps,
       .help = "Cuts Ŝ to this many taps",
       .low = 1,
       .high = limits::kTaps},
      {.name = "estimate-saturation",
       .field = &E::estimate_saturation,
       .help = "Back-propagates through a saturation of this level, ahead of Ŝ",
       .low = kTiny,
       .high = kHuge},
      {.name = "estimate-uncertainty",
       .field = &E::estimate_uncertainty,
       .help = "How wrong newton should take Ŝ to be: 0.1 is 10% of its norm (default: what is "
               "known of Ŝ)",
       .high = 1000},
      {.name = "online-modelling",
       .field = &E::online_modelling,
       .help = "Learns Ŝ during the run, with auxiliary noise at this level in dB, such as -15, "
               "against the disturbance",
       .low = -100,
       .high = 20},
      {.name = "same-estimate",
       .field = &E::same_estimate,
       .help = "Gives every trial the first one's error in Ŝ and its auxiliary noise",
       .choices = {"false", "true"}},
      {.name = "feedback",
       .field = &E::feedback,
       .help = "The paths from the sources back to the references",
       .is_file = true},
      {.name = "feedback-denominator",
       .field = &E::feedback_denominator,
       .help = "Makes --feedback the numerators of IIR filters",
       .is_file = true},
      {.name = "neutralize",
       .field = &E::neutralize,
       .help = "Takes that feedback out again, with an exact model",
       .choices = {"false", "true"}},
      {.name = "feedback-estimate",
       .field = &E::feedback_estimate,
       .help = "Takes it out with this model",
       .is_file = true},
      {.name = "primary-after",
       .field = &E::primary_after,
       .help = "The primary paths after the change",
       .is_file = true},
      {.name = "secondary-after",
       .field = &E::secondary_after,
       .help = "The true secondary paths after the change; Ŝ stays",
       .is_file = true},
      {.name = "reference-after",
       .field = &E::reference_after,
       .help = "The noise recording after the change",
       .is_file = true,
       .replaces = {"noise-after"}},
      {.name = "noise-after",
       .field = &E::noise_after,
       .help = "The synthetic noise after the change",
       .replaces = {"reference-after"}},
      {.name = "change-at",
       .field = &E::change_at,
       .help = "The second of the change (default: halfway, or where the first recording ends)",
       .high = 1e9}};
  for (Setting& setting : all) {
    setting.group = "Rig";
    setting.job = "anc";
  }
  return all;
}

std::vector<Setting> filter_settings() {
  const std::string group = "Filter";
  return {{.name = "algorithm",
           .field = &E::algorithm,
           .help = "A preset of model, loss and optimizer",
           .group = group,
           .replaces = {"model", "loss", "optimizer"}},
          {.name = "model",
           .field = &E::model,
           .help = "Replaces the preset's model: NAME or NAME:key=value,...",
           .group = group},
          {.name = "loss",
           .field = &E::loss,
           .help = "Replaces the preset's loss: a name, or arithmetic such as 'sum(abs(e)^1.5)'",
           .group = group},
          {.name = "optimizer",
           .field = &E::optimizer,
           .help = "Replaces the preset's optimizer",
           .group = group},
          {.name = "taps",
           .field = &E::taps,
           .help = "The length N of each control filter (default: 512 for anc; for cancel, 256 ms "
                   "of audio, else 16; less with rls)",
           .group = group,
           .low = 1,
           .high = limits::kTaps},
          {.name = "step",
           .field = &E::step,
           .help = "The step size μ (default: found by trial runs on the data)",
           .group = group,
           .high = kHuge,
           .aliases = {"mu", "lr"}},
          {.name = "eps",
           .field = &E::eps,
           .help = "ε of a normalised loss (default: 0.001 of the mean normaliser)",
           .group = group,
           .low = kTiny,
           .high = kHuge},
          {.name = "l1",
           .field = &E::l1,
           .help = "Adds l1·Σ|w| to the cost of each sample",
           .group = group,
           .high = kHuge},
          {.name = "l2",
           .field = &E::l2,
           .help = "Adds ½·l2·Σw² to the cost of each sample: leakage",
           .group = group,
           .high = kHuge},
          {.name = "regularizer",
           .field = &E::regularizer,
           .help = "Further costs, joined by +, as in effort:weight=0.1+smooth",
           .group = group},
          {.name = "mic-weights",
           .field = &E::mic_weights,
           .help = "A factor on each microphone's term of the loss, as in 1/1/0.2",
           .group = group},
          {.name = "weighting",
           .field = &E::weighting,
           .help = "Weights the error over frequency: A, or a file with one FIR filter",
           .group = group,
           .is_file = true},
          {.name = "schedule",
           .field = &E::schedule,
           .help = "Changes the step over time",
           .group = group},
          {.name = "clip",
           .field = &E::clip,
           .help = "Scales a gradient down to this norm if it is longer",
           .group = group,
           .low = kTiny,
           .high = kHuge},
          {.name = "block",
           .field = &E::block,
           .help = "Holds the weights for this many samples, then takes one step (default: 1; "
                   "about 32 ms with newton)",
           .group = group,
           .low = 1,
           .high = limits::kBlock},
          {.name = "align",
           .field = &E::align,
           .help = "Lines a recorded reference up with its echo; auto does so for kalman",
           .group = group,
           .job = "cancel",
           .choices = {"auto", "on", "off"}},
          {.name = "normalize-references",
           .field = &E::normalize_references,
           .help = "Brings all references to one level, so that weak ones are learnt as fast",
           .group = group,
           .choices = {"false", "true"}}};
}

std::vector<Setting> training_settings() {
  const std::string group = "Training";
  return {{.name = "weights",
           .field = &E::weights,
           .help = "Starts from these: the weights.npy, .mat or .pt of an earlier run",
           .group = group,
           .is_file = true},
          {.name = "epochs",
           .field = &E::epochs,
           .help = "Passes over the training stretch before the run (default: 0)",
           .group = group,
           .high = limits::kEpochs},
          {.name = "train",
           .field = &E::train,
           .help = "The fraction of the signal, from its start, that epochs see (default: 1)",
           .group = group,
           .low = 1e-9,
           .high = 1},
          {.name = "freeze",
           .field = &E::freeze,
           .help = "Stops learning once the run starts",
           .group = group,
           .choices = {"false", "true"}}};
}

std::vector<Setting> run_settings() {
  const std::string group = "Run";
  return {
      {.name = "engine",
       .field = &E::engine,
       .help = "auto takes the fastest that supports the run; both compares that one with autograd",
       .group = group,
       .choices = {"auto", "autograd", "compiled", "kernel", "both"}},
      {.name = "device",
       .field = &E::device,
       .help = "auto takes a GPU if there is one and the job is large enough to gain",
       .group = group,
       .choices = {"auto", "cpu", "cuda"}},
      {.name = "bound",
       .field = &E::bound,
       .help = "Also shows the Wiener filter of the same length: the best fixed linear one",
       .group = group,
       .choices = {"false", "true"}},
      {.name = "export-c",
       .field = &E::export_c,
       .help = "Also writes filter.c and filter.h: the whole adaptive algorithm in C99",
       .group = group,
       .choices = {"false", "true"}},
      {.name = "precision",
       .field = &E::precision,
       .help = "Of the filter and the plant",
       .group = group,
       .choices = {"float32", "float64"}},
      {.name = "threads",
       .field = &E::threads,
       .help = "The most threads to use (default: one for each core)",
       .group = group,
       .low = 1,
       .high = limits::kThreads},
      {.name = "seed",
       .field = &E::seed,
       .help = "Of the synthetic signals (default: 1)",
       .group = group,
       .high = 4294967295},
      {.name = "trials",
       .field = &E::trials,
       .help = "Independent runs to average over (default: 1)",
       .group = group,
       .low = 1,
       .high = limits::kTrials},
      {.name = "score-from",
       .field = &E::score_from,
       .help = "The fraction of the run at which scoring starts (default: after --train; 0.5 "
               "for a synthetic echo; else 0)",
       .group = group,
       .high = 0.999}};
}

}  // namespace

bool Setting::names_file(const std::string& value) const {
  return is_file && !(name == "weighting" && (lower(value) == "a" || lower(value) == "none"));
}

void Setting::set(Experiment& experiment, const std::string& value) const {
  const std::string flag = "--" + name;
  const bool unset = lower(value) == "auto";
  if (const auto* text = std::get_if<Text>(&field)) {
    if (value.size() > 8192)
      refuse("{} has {} characters, which is too long. Shorten it.", flag, value.size());
    if (value.empty()) refuse("{} is empty. Give it a value, or leave it out.", flag);
    experiment.** text = choices.empty() ? value : one_of(flag, value, choices);
  } else if (const auto* number = std::get_if<Number>(&field)) {
    experiment.** number =
        unset ? std::nullopt : std::optional(number_in_range(flag, value, low, high));
  } else {
    experiment.*std::get<Integer>(field) =
        unset ? std::nullopt
              : std::optional(integer_in_range(flag, value, static_cast<Index>(low),
                                               static_cast<Index>(high)));
  }
}

std::string Setting::get(const Experiment& experiment) const {
  return std::visit(
      [&]<class Member>(Member member) {
        const auto& value = experiment.*member;
        if constexpr (std::is_same_v<Member, Text>) {
          return value;
        } else {
          return value ? fmt::format("{}", *value) : std::string();
        }
      },
      field);
}

const std::vector<Setting>& settings() {
  static const std::vector<Setting> all = [] {
    std::vector<Setting> joined;
    for (const auto& group : {input_settings(), rig_settings(), filter_settings(),
                              training_settings(), run_settings()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

const Setting& find_setting(std::string_view name) {
  std::string wanted = lower(name);
  std::ranges::replace(wanted, '_', '-');
  std::vector<std::string> names;
  for (const Setting& setting : settings()) {
    if (setting.name == wanted || std::ranges::count(setting.aliases, wanted) > 0) return setting;
    names.push_back(setting.name);
  }
  refuse("There is no setting '{}'. {}", name, suggest(wanted, names));
}

}  // namespace antiphase
