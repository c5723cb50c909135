#include "setup/case.hpp"

#include <map>
#include <set>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "core/subbands.hpp"
#include "dsp/weighting.hpp"
#include "setup/backend_choice.hpp"
#include "setup/c_export.hpp"
#include "jobs/cancel/echo_timing.hpp"
#include "setup/filter_choice.hpp"
#include "setup/offset_choice.hpp"
#include "setup/reference_levels.hpp"
#include "setup/rehearsal.hpp"
#include "setup/step_search.hpp"
#include "setup/training_choice.hpp"
#include "jobs/anc/trials.hpp"
#include "setup/validation.hpp"
#include "signals/survey.hpp"

namespace antiphase {
namespace {

constexpr double kRelativeEps = 1e-3;

bool shapes_inputs(const Setting& setting) {
  return setting.group == "Inputs" || setting.group == "Rig" || setting.name == "seed";
}

// The values of the settings that `matters` picks, as a key to what was worked out from them.
template <class Predicate>
std::string key_of(const Experiment& experiment, const Predicate& matters) {
  std::string key;
  for (const Setting& setting : settings()) {
    if (matters(setting)) key += setting.get(experiment) + '\n';
  }
  return key;
}

void fill_run_defaults(Experiment& experiment) {
  if (experiment.engine.empty()) experiment.engine = "auto";
  if (experiment.device.empty()) experiment.device = "auto";
  if (experiment.precision.empty()) experiment.precision = "float32";
  experiment.seed = experiment.seed.value_or(1);
  experiment.trials = experiment.trials.value_or(1);
}

std::string key_without_step(Experiment experiment) {
  fill_run_defaults(experiment);
  return key_of(experiment, [](const Setting& setting) { return setting.name != "step"; });
}

// An Ŝ that will be learnt is all zeros. Checkpoints sign the part of S that it can reach instead.
double estimate_signature(const Setup& setup) {
  const FilterSpec& filter = setup.filter;
  if (!filter.modelling) return signature(filter.estimate.values);
  const FirMatrix reached = setup.scene.secondary.tap_range(0, filter.modelling->path_taps);
  return signature((filter.weighting ? in_series(reached, *filter.weighting) : reached).values);
}

std::vector<double> fingerprint_of(const Setup& setup, const Survey& found) {
  const FilterSpec& filter = setup.filter;
  std::vector<double> figures(found.signatures.begin(), found.signatures.end());
  figures.insert(figures.end(),
                 {static_cast<double>(setup.scene.frames), signature(setup.scene.secondary.values),
                  estimate_signature(setup)});
  if (setup.scene.later_secondary)
    figures.push_back(signature(setup.scene.later_secondary->values));
  for (const Route& route : setup.scene.returns) figures.push_back(signature(route.paths.values));
  if (const auto& taps = filter.initial_taps)
    figures.push_back(signature(taps->tap_range(0, std::max(taps->taps, filter.taps)).values));
  for (const auto& [name, array] : filter.initial_parameters)
    figures.push_back(signature(array.values));
  return figures;
}

class Preparer {
 public:
  explicit Preparer(const std::vector<NamedExperiment>& all) : comparison_(all.size() > 1) {
    for (const NamedExperiment& wanted : all)
      runs_[key_without_step(wanted.experiment)] += wanted.experiment.trials.value_or(1);
  }

  Case prepare(NamedExperiment wanted) {
    fill_run_defaults(wanted.experiment);
    const std::string key = key_without_step(wanted.experiment);
    if (!cases_.contains(key)) cases_[key] = prepare_anew(wanted.experiment, runs_[key]);
    Case prepared = cases_[key];
    prepared.name = wanted.name;
    if (prepared.takes_step()) {
      prepared.experiment.step = wanted.experiment.step;
    } else if (wanted.experiment.step) {
      prepared.experiment.step.reset();
      prepared.notes.push_back(fmt::format("--step has no effect on {}.",
                                           prepared.setup->filter.frozen
                                               ? "frozen weights"
                                               : prepared.setup->filter.optimizer.name()));
    }
    return prepared;
  }

 private:
  std::shared_ptr<const Inputs> inputs_for(Experiment& experiment) {
    const std::string key =
        key_of(experiment, shapes_inputs) + (can_rectify(experiment) ? "+" : "");
    if (!inputs_.contains(key)) {
      const std::string files = key_of(experiment, [](const Setting& setting) {
        return shapes_inputs(setting) && setting.name != "offsets";
      });
      const auto inputs = std::make_shared<const Inputs>(
          (experiment.job == "anc" ? load_anc : load_cancel)(experiment));
      // Cases that end up with the same signals hold the same inputs, and so are ranked together.
      const auto same = distinct_inputs_.try_emplace({files, inputs->offsets.size()}, inputs).first;
      inputs_[key] = {same->second, experiment};
    }
    const auto& [inputs, filled] = inputs_[key];
    for (const Setting& setting : settings()) {
      if (shapes_inputs(setting))
        std::visit([&](auto field) { experiment.*field = filled.*field; }, setting.field);
    }
    return inputs;
  }

  const Survey& survey_of(const Case& prepared, const FilterSpec& filter) {
    const std::tuple key(prepared.inputs.get(), filter.taps, prepared.experiment.weighting);
    if (!surveys_.contains(key))
      surveys_[key] = survey(prepared.inputs->scene, filter.estimate, filter.taps);
    return surveys_[key];
  }

  void align(Case& prepared, Setup& setup) {
    const Inputs* inputs = prepared.inputs.get();
    if (inputs->recordings.empty() || !can_align(setup.scene)) {
      if (prepared.experiment.align == "on")
        refuse("--align on needs half a second of recorded audio at 4 kHz or more. Leave it out.");
      return;
    }
    const Stopwatch stopwatch;
    if (!alignments_.contains(inputs))
      alignments_[inputs] = find_alignment(setup.scene, prepared.loudest);
    use_alignment(alignments_[inputs], prepared, setup);
    if (prepared.reference_shift != 0) prepared.search_seconds += stopwatch.seconds();
  }

  // Lines the reference up, or moves it as a saved model expects, and any starting taps with it.
  void place_reference(Case& prepared, Setup& setup) {
    const double starting_energy =
        setup.filter.initial_taps ? energy(setup.filter.initial_taps->values) : 0;
    align(prepared, setup);
    if (const auto saved = saved_conditions(prepared.experiment);
        saved && saved->reference_shift != 0 && prepared.reference_shift == 0 &&
        !prepared.inputs->recordings.empty())
      move_reference(saved->reference_shift, 0, prepared, setup);
    if (setup.filter.initial_taps)
      fit_initial_taps(prepared.experiment, starting_energy, setup.filter);
  }

  Case prepare_anew(const Experiment& wanted, Index runs) {
    Case prepared;
    Experiment& experiment = prepared.experiment = wanted;
    keep_offsets_if_modelled(experiment);
    prepared.inputs = inputs_for(experiment);
    prepared.notes = prepared.inputs->notes;
    Setup setup{
        prepared.inputs->scene, choose_filter(experiment, *prepared.inputs, prepared.notes), {}};
    plan_training(experiment, setup);
    if (prepared.trials() > 1 && !setup.scene.random && !draws_filters(prepared, setup.filter)) {
      prepared.notes.push_back(fmt::format(
          "Nothing in this case is random, so its {} trials would be identical. Only one is run.",
          prepared.trials()));
      runs /= prepared.trials();
      experiment.trials = 1;
    }
    setup.backend = choose_backend(experiment, setup,
                                   {runs, experiment.device == "cpu" ? std::nullopt : find_gpu()},
                                   prepared.notes);
    require_memory(experiment, setup);

    const Survey& found = survey_of(prepared, setup.filter);
    setup.filter.levels = found.levels;
    prepared.loudest = found.loudest;
    prepared.fingerprint = fingerprint_of(setup, found);
    place_reference(prepared, setup);
    settle_reference_levels(prepared, setup);
    if (experiment.online_modelling) {
      rehearse_modelling(*experiment.online_modelling, setup);
      prepared.notes.push_back(fmt::format(
          "Control starts at {:.3g} s, once the secondary paths have been learnt.",
          static_cast<double>(setup.filter.modelling->waiting_frames()) / setup.scene.rate));
    }
    if (setup.filter.eps) {
      experiment.eps = setup.filter.eps =
          experiment.eps.value_or(kRelativeEps * setup.filter.levels.normalizer);
    }
    // Components check their options as they are built: find a mistake before any long work.
    Backend uncompiled = setup.backend;
    if (uncompiled.engine == Engine::kCompiled) uncompiled.engine = Engine::kAutograd;
    const ClosedLoop loop = make_loop({setup.filter, setup.scene, uncompiled},
                                      std::array{experiment.step.value_or(Options::kLargest)});
    if (setup.training.epochs > 0 && loop.learns_offline()) {
      setup.filter.duration =
          setup.training.freeze ? 0 : static_cast<double>(setup.scene.frames) / setup.scene.rate;
      prepared.notes.emplace_back(
          "The epochs follow the hybrid rule on the squared error, whatever the loss, penalties "
          "and optimizer.");
    }
    confirm_compiling(experiment, comparison_, setup, prepared.notes);

    prepared.setup = std::make_shared<const Setup>(std::move(setup));
    if (comparison_ && experiment.export_c == "true")
      refuse("--export-c writes one filter. Run the case that you want alone.");
    exported_c_of(prepared, experiment.step.value_or(1));  // for its refusal
    return prepared;
  }

  bool comparison_;
  std::map<std::string, Index> runs_;
  std::map<std::string, std::pair<std::shared_ptr<const Inputs>, Experiment>> inputs_;
  std::map<std::pair<std::string, size_t>, std::shared_ptr<const Inputs>> distinct_inputs_;
  std::map<std::tuple<const Inputs*, Index, std::string>, Survey> surveys_;
  std::map<const Inputs*, std::optional<Alignment>> alignments_;
  std::map<std::string, Case> cases_;
};

}  // namespace

Index Case::threads() const { return threads_of(experiment); }

Index Case::latency() const {
  const Index window =
      setup->filter.model.type->in_subbands ? Subbands::for_rate(setup->scene.rate).window() : 0;
  return window + std::max<Index>(-reference_shift, 0);
}

std::vector<Case> prepare(const std::vector<NamedExperiment>& experiments) {
  std::vector<NamedExperiment> checked = experiments;
  Index runs = 0;
  for (NamedExperiment& wanted : checked) {
    wanted.experiment = validate(wanted.experiment);
    runs += wanted.experiment.trials.value_or(1);
  }
  if (runs > limits::kRuns) {
    refuse("The sweep has {} runs, past the limit of {}. Split it, or use fewer --trials.", runs,
           limits::kRuns);
  }
  Preparer preparer(checked);
  std::vector<Case> cases;
  cases.reserve(experiments.size());
  for (const NamedExperiment& wanted : checked) cases.push_back(preparer.prepare(wanted));
  return cases;
}

void choose_steps(std::vector<Case>& cases) {
  std::map<std::string, std::vector<Case*>> by_search;
  for (Case& one : cases) {
    if (one.experiment.step || !one.takes_step()) continue;
    // The trial runs replace the model, but not what the model has done to their signals.
    const std::string key = key_of(one.experiment, [](const Setting& setting) {
      const std::set<std::string> replaced{"algorithm", "model",    "loss",
                                           "optimizer", "schedule", "clip"};
      return shapes_inputs(setting) ||
             (setting.group == "Filter" && !replaced.contains(setting.name));
    });
    by_search[fmt::format("{}{} {} {} {} {}", key, one.inputs->offsets.size(), one.reference_shift,
                          one.corrected_drift, one.reference_gains.size(),
                          one.setup->filter.eps.has_value())]
        .push_back(&one);
  }
  parallel_for(std::ssize(by_search), cases.at(0).threads(), [&](Index index) {
    const std::vector<Case*>& sharing = std::next(by_search.begin(), index)->second;
    const Stopwatch stopwatch;
    const StepHints hints = search_step(*sharing[0]->setup, sharing[0]->loudest);
    for (Case* one : sharing) {
      one->experiment.step =
          refined_step(*one->setup, one->loudest, default_step(*one->setup, hints));
      one->step_was_searched = true;
      one->search_seconds += stopwatch.seconds();
    }
  });
}

}  // namespace antiphase
