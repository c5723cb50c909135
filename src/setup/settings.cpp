#include "setup/settings.hpp"

#include <algorithm>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "setup/job.hpp"

namespace antiphase {
namespace {

using E = Experiment;

std::vector<Setting> shared_settings() {
  std::vector<Setting> all;
  add_settings(
      all, "Inputs", Affects::kInputs,
      {file_setting("reference", &E::reference, "The reference signal x, as [time, channel]",
                    {.replaces = {"noise", "echo"}}),
       setting("rate", &E::rate, "The rate of the run in hertz, and of files that store none",
               {.low = 1e-6, .high = limits::kRate}),
       setting("seconds", &E::seconds,
               "How long to run (default: the whole recording, or 10 s of synthetic noise)",
               {.low = 1e-9, .high = 1e9}),
       setting("length", &E::length,
               "Ends with the microphones' recording (the default), or with the shortest signal",
               {.choices = {"recording", "shortest"}}),
       setting("header-rate", &E::header_rate,
               "use (the default) takes the rate in a table's header; ignore takes --rate for it",
               {.choices = {"use", "ignore"}}),
       setting("ringing", &E::ringing,
               "keep (the default) preserves the gain of a resampled path; cut drops the "
               "resampler's ringing outside its taps",
               {.choices = {"keep", "cut"}}),
       setting("offsets", &E::offsets,
               "Takes each recorded channel's mean out; auto does so if one has a clear offset",
               {.choices = {"auto", "remove", "keep"}})});
  // The trial runs for a step have a model, a loss and an optimizer of their own.
  add_settings(
      all, "Filter", Affects::kRun,
      {setting("algorithm", &E::algorithm, "A preset of model, loss and optimizer",
               {.replaces = {"model", "loss", "optimizer"}, .takes_commas = true}),
       setting("model", &E::model, "Replaces the preset's model: NAME or NAME:key=value,..."),
       setting("loss", &E::loss,
               "Replaces the preset's loss: a name, or arithmetic such as 'sum(abs(e)^1.5)'"),
       setting("optimizer", &E::optimizer, "Replaces the preset's optimizer")});
  add_settings(all, "Filter", Affects::kStepSearch,
               {setting("taps", &E::taps,
                        "The length N of each control filter (default: 512 for anc; for cancel, "
                        "256 ms of audio, else 16; less with rls)",
                        {.low = 1, .high = limits::kTaps})});
  add_settings(
      all, "Filter", Affects::kRun,
      {setting("step", &E::step, "The step size μ (default: found by trial runs on the data)",
               {.high = Setting::kHuge, .aliases = {"mu", "lr"}})});
  add_settings(
      all, "Filter", Affects::kStepSearch,
      {setting("eps", &E::eps, "ε of a normalised loss (default: 0.001 of the mean normaliser)",
               {.low = Setting::kTiny, .high = Setting::kHuge}),
       setting("l1", &E::l1, "Adds l1·Σ|w| to the cost of each sample", {.high = Setting::kHuge}),
       setting("l2", &E::l2, "Adds ½·l2·Σw² to the cost of each sample: leakage",
               {.high = Setting::kHuge}),
       setting("regularizer", &E::regularizer,
               "Further costs, joined by +, as in effort:weight=0.1+smooth"),
       setting("mic-weights", &E::mic_weights,
               "A factor on each microphone's term of the loss, as in 1/1/0.2"),
       file_setting("weighting", &E::weighting,
                    "Weights the error over frequency: A, or a file with one FIR filter",
                    {.words = {"a", "none"}})});
  add_settings(all, "Filter", Affects::kRun,
               {setting("schedule", &E::schedule, "Changes the step over time"),
                setting("clip", &E::clip, "Scales a gradient down to this norm if it is longer",
                        {.low = Setting::kTiny, .high = Setting::kHuge})});
  add_settings(
      all, "Filter", Affects::kStepSearch,
      {setting("block", &E::block,
               "Holds the weights for this many samples, then takes one step (default: 1; about 32 "
               "ms with newton)",
               {.low = 1, .high = limits::kBlock}),
       switch_setting("normalize-references", &E::normalize_references,
                      "Brings all references to one level, so that weak ones are learnt as fast")});
  add_settings(
      all, "Training", Affects::kRun,
      {file_setting("weights", &E::weights,
                    "Starts from these: the weights.npy, .mat or .pt of an earlier run"),
       setting("epochs", &E::epochs, "Passes over the training stretch before the run (default: 0)",
               {.high = limits::kEpochs}),
       setting("train", &E::train,
               "The fraction of the signal, from its start, that epochs see (default: 1)",
               {.low = 1e-9, .high = 1}),
       switch_setting("freeze", &E::freeze, "Stops learning once the run starts")});
  add_settings(
      all, "Run", Affects::kRun,
      {setting("engine", &E::engine,
               "auto takes the fastest that supports the run; both compares that one with autograd",
               {.choices = {"auto", "autograd", "compiled", "kernel", "both"},
                .default_value = "auto"}),
       setting("device", &E::device,
               "auto takes a GPU if there is one and the job is large enough to gain",
               {.choices = {"auto", "cpu", "cuda"}, .default_value = "auto"}),
       switch_setting("bound", &E::bound,
                      "Also shows the Wiener filter of the same length: the best fixed linear one"),
       switch_setting("export-c", &E::export_c,
                      "Also writes filter.c and filter.h: the whole adaptive algorithm in C99"),
       setting("precision", &E::precision, "Of the filter and the plant",
               {.choices = {"float32", "float64"}, .default_value = "float32"}),
       setting("threads", &E::threads, "The most threads to use (default: one for each core)",
               {.low = 1, .high = limits::kThreads})});
  add_settings(all, "Run", Affects::kInputs,
               {setting("seed", &E::seed, "Of the synthetic signals (default: 1)",
                        {.high = 4294967295, .default_value = "1"})});
  add_settings(all, "Run", Affects::kRun,
               {setting("trials", &E::trials, "Independent runs to average over (default: 1)",
                        {.low = 1, .high = limits::kTrials, .default_value = "1"}),
                setting("score-from", &E::score_from,
                        "The fraction of the run at which scoring starts (default: after --train; "
                        "0.5 for a synthetic echo; else 0)",
                        {.high = 0.999})});
  return all;
}

}  // namespace

Setting setting(const char* name, Field field, const char* help, Setting rest) {
  rest.name = name;
  rest.field = field;
  rest.help = help;
  return rest;
}

void add_settings(std::vector<Setting>& all, const char* group, Affects affects,
                  std::vector<Setting> more) {
  for (Setting& added : more) {
    added.group = group;
    added.affects = affects;
    all.push_back(std::move(added));
  }
}

bool Setting::names_file(const std::string& value) const {
  return is_file && std::ranges::count(words, lower(value)) == 0;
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

// The order is that of --help and of the words in a case's name, which checkpoints store. A job's
// own inputs follow the reference, and its other settings end their group.
const std::vector<Setting>& settings() {
  static const std::vector<Setting> all = [] {
    std::vector<Setting> joined = shared_settings(), own;
    for (const Job* job : jobs()) {
      if (job->as_filter_job() == nullptr) continue;
      for (const Setting& setting : job->settings) own.emplace_back(setting).job = job->name;
    }
    joined.insert(joined.begin() + 1, own.begin(), own.end());
    const std::vector<std::string> groups{"Inputs", "Rig", "Filter", "Training", "Run"};
    std::ranges::stable_sort(joined, {}, [&](const Setting& setting) {
      const auto group = std::ranges::find(groups, setting.group) - groups.begin();
      return std::pair(group, group > 0 && !setting.job.empty());
    });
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
