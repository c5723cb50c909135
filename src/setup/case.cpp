#include "setup/case.hpp"

#include <algorithm>

#include <map>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "dsp/weighting.hpp"
#include "processors/echo_tracking.hpp"
#include "setup/backend_choice.hpp"
#include "setup/c_export.hpp"
#include "setup/filter_choice.hpp"
#include "setup/offset_choice.hpp"
#include "setup/reference_levels.hpp"
#include "setup/rehearsal.hpp"
#include "setup/step_search.hpp"
#include "setup/training_choice.hpp"
#include "signals/survey.hpp"
#include "simulation/operation_threads.hpp"

namespace antiphase {
namespace {

constexpr double kRelativeEps = 1e-3;

// The values of the settings that affect this stage or an earlier one, as a key to its work.
std::string key_of(const Experiment& experiment, Affects stage) {
  std::string key;
  for (const Setting& setting : settings()) {
    if (setting.affects > stage) continue;
    const std::string value = setting.get(experiment);
    key += value + '\n';
    // Two cases may give one name to different arrays.
    if (const InputArray* array = array_named(experiment, value))
      key += fmt::format("{}\n", fmt::ptr(array));
  }
  return key;
}

std::string key_without_step(Experiment experiment) {
  experiment.step.reset();
  return key_of(experiment, Affects::kRun);
}

// Without `--offsets`, whose effect also depends on the model and the signals.
std::string key_of_files(Experiment experiment) {
  experiment.offsets.clear();
  return key_of(experiment, Affects::kInputs);
}

// Seeds have 32 bits. An odd stride never repeats, and this one, near 2³² over the golden ratio,
// keeps the trials of small seeds apart.
Index seed_of_trial(Index seed, Index trial) { return (seed + trial * 0x9E3779B1) & 0xFFFFFFFF; }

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

  Case prepare(const NamedExperiment& wanted) {
    const std::string key = key_without_step(wanted.experiment);
    if (!cases_.contains(key)) cases_[key] = prepare_anew(wanted.experiment, runs_[key]);
    Case prepared = cases_[key];
    static_cast<NamedExperiment&>(prepared) = wanted;
    if (prepared.takes_step()) {
      prepared.chosen_step = wanted.experiment.step;
    } else if (wanted.experiment.step) {
      prepared.notes.push_back(fmt::format("--step has no effect on {}.",
                                           prepared.setup->filter.frozen
                                               ? "frozen weights"
                                               : prepared.setup->filter.optimizer.name()));
    }
    return prepared;
  }

 private:
  std::shared_ptr<const Inputs> inputs_for(const Case& prepared, const OffsetRule& rule) {
    const Experiment& request = prepared.experiment;
    auto& inputs = inputs_[{key_of(request, Affects::kInputs), rule.keep, rule.can_rectify}];
    if (inputs) return inputs;
    inputs = std::make_shared<const Inputs>(prepared.job->load(request));
    // Cases that end up with the same signals hold the same inputs, and so are ranked together.
    return inputs =
               distinct_inputs_.try_emplace({key_of_files(request), inputs->offsets.size()}, inputs)
                   .first->second;
  }

  const Survey& survey_of(const Case& prepared, const FilterSpec& filter) {
    const std::tuple key(prepared.inputs.get(), filter.taps,
                         filter.weighting.value_or(FirMatrix()).values);
    if (!surveys_.contains(key))
      surveys_[key] = survey(prepared.inputs->scene, filter.estimate, filter.taps);
    return surveys_[key];
  }

  Case prepare_anew(const Experiment& experiment, Index runs) {
    Case prepared;
    prepared.experiment = experiment;
    const FilterJob& job = *(prepared.job = &filter_job(experiment.job));
    const OffsetRule offsets = OffsetRule::of(experiment);
    prepared.keeps_offsets = offsets.keep;
    const Inputs& inputs = *(prepared.inputs = inputs_for(prepared, offsets));
    prepared.notes = inputs.notes;
    prepared.algorithm = &choose_algorithm(experiment, job, inputs, prepared.notes);
    Setup setup{inputs.scene, choose_filter(prepared, prepared.notes), {}};
    plan_training(experiment, inputs, setup);
    prepared.trial_count = experiment.trials.value();
    if (prepared.trials() > 1 && !setup.scene.random &&
        !job.draws_filters(experiment, setup.filter)) {
      prepared.notes.push_back(fmt::format(
          "Nothing in this case is random, so its {} trials would be identical. Only one is run.",
          prepared.trials()));
      runs /= std::exchange(prepared.trial_count, 1);
    }
    setup.backend = choose_backend(
        experiment, setup,
        {runs, experiment.device == "cpu" ? std::nullopt : find_gpu(), prepared.trials()},
        prepared.notes);
    require_memory(experiment, setup);

    const Survey& found = survey_of(prepared, setup.filter);
    setup.filter.levels = found.levels;
    prepared.loudest = found.loudest;
    prepared.fingerprint = fingerprint_of(setup, found);
    const auto& starting_taps = setup.filter.initial_taps;
    const double starting_energy = starting_taps ? energy(starting_taps->values) : 0;
    job.place_reference(prepared, setup);
    if (starting_taps) fit_initial_taps(experiment, starting_energy, setup.filter);
    settle_reference_levels(prepared, setup);
    if (experiment.online_modelling) {
      rehearse_modelling(*experiment.online_modelling, setup);
      prepared.notes.push_back(fmt::format(
          "Control starts at {:.3g} s, once the secondary paths have been learnt.",
          static_cast<double>(setup.filter.modelling->waiting_frames()) / setup.scene.rate));
    }
    if (setup.filter.eps)
      setup.filter.eps = experiment.eps.value_or(kRelativeEps * setup.filter.levels.normalizer);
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
    confirm_compiling(experiment, prepared.trials(), comparison_, setup, prepared.notes);

    prepared.setup = std::make_shared<const Setup>(std::move(setup));
    if (comparison_ && experiment.export_c == "true")
      refuse("--export-c writes one filter. Run the case that you want alone.");
    exported_c_of(prepared, experiment.step.value_or(1));  // for its refusal
    return prepared;
  }

  bool comparison_;
  std::map<std::string, Index> runs_;
  std::map<std::tuple<std::string, bool, bool>, std::shared_ptr<const Inputs>> inputs_;
  std::map<std::pair<std::string, size_t>, std::shared_ptr<const Inputs>> distinct_inputs_;
  std::map<std::tuple<const Inputs*, Index, std::vector<double>>, Survey> surveys_;

  std::map<std::string, Case> cases_;
};

}  // namespace

Index Case::threads() const { return threads_of(experiment); }

Index Case::latency() const {
  const auto& held_back = setup->filter.model.type->latency;
  const auto& tracking = setup->filter.tracking;
  const Index own = tracking    ? tracking->make().latency()
                    : held_back ? held_back(setup->filter.sizes(1))
                                : 0;
  return own + std::max<Index>(-reference_shift, 0);
}

Experiment Case::settled() const {
  const FilterSpec& filter = setup->filter;
  Experiment spelled = experiment;
  for (const auto& [field, value] : inputs->settled) spelled.*field = value;
  spelled.rate = inputs->scene.rate;
  spelled.seconds = inputs->seconds;
  if (keeps_offsets) spelled.offsets = "keep";
  if (const auto& tracking = filter.tracking) {
    spelled.align = "track";
    spelled.suppression = tracking->options.suppression;
    spelled.latency_ms = tracking->options.latency_ms;
  }
  spelled.algorithm = algorithm->info.name;
  spelled.model = filter.model.options.spec();
  spelled.loss = filter.loss.options.spec();
  spelled.optimizer = filter.optimizer.options.spec();
  spelled.regularizer =
      registry::spelled_out(registry::regularizers(), "regularizer", experiment.regularizer);
  if (filter.schedule) spelled.schedule = filter.schedule->options.spec();
  if (filter.eps) spelled.eps = filter.eps;
  spelled.taps = filter.taps;
  spelled.block = filter.block;
  spelled.step = chosen_step;
  spelled.trials = trial_count;
  return spelled;
}

std::vector<NamedExperiment> settled(const std::vector<Case>& cases) {
  std::vector<NamedExperiment> all;
  all.reserve(cases.size());
  for (const Case& one : cases) all.push_back({one.name, one.settled()});
  return all;
}

Setup setup_of_trial(const Case& one, Index trial) {
  Setup setup = *one.setup;
  if (trial > 0 && one.job->draws_filters(one.experiment, setup.filter))
    one.job->draw_filter(one, seed_of_trial(*one.experiment.seed, trial), setup);
  return setup;
}

std::vector<Case> prepare(const std::vector<NamedExperiment>& experiments) {
  const OperationThreads threads(1);
  std::vector<NamedExperiment> checked = experiments;
  Index runs = 0;
  for (NamedExperiment& wanted : checked) {
    wanted.experiment = validate(wanted.experiment, filter_job(wanted.experiment.job));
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
    if (one.chosen_step || !one.takes_step()) continue;
    // The trial runs replace the model, but not what the model has done to their signals.
    const std::string key = key_of(one.settled(), Affects::kStepSearch);
    by_search[fmt::format("{}{} {} {} {} {}", key, one.inputs->offsets.size(), one.reference_shift,
                          one.corrected_drift, one.reference_gains.size(),
                          one.setup->filter.eps.has_value())]
        .push_back(&one);
  }
  parallel_for(std::ssize(by_search), cases.at(0).threads(), [&](Index index) {
    const std::vector<Case*>& sharing = std::next(by_search.begin(), index)->second;
    const OperationThreads threads(1);
    const Stopwatch stopwatch;
    const StepHints hints = search_step(*sharing[0]->setup, sharing[0]->loudest);
    for (Case* one : sharing) {
      one->chosen_step = refined_step(*one->setup, one->loudest, default_step(*one->setup, hints));
      one->step_was_searched = true;
      one->search_seconds += stopwatch.seconds();
    }
  });
}

}  // namespace antiphase
