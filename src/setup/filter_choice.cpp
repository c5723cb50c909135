#include "setup/filter_choice.hpp"

#include <algorithm>
#include <cmath>

#include "antiphase/experiment/registry.hpp"
#include "setup/cost_choice.hpp"
#include "setup/training_choice.hpp"

namespace antiphase {
namespace {

// Takes the preset's part unless the user named one, and stores it with every option spelled out.
template <class Type>
Component<Type> choose(const std::vector<Type>& types, const char* kind, std::string& spec,
                       const std::string& preset) {
  Component<Type> component = registry::find(types, kind, spec.empty() ? preset : spec);
  spec = component.options.spec();
  return component;
}

// A part that only one preset has brings that preset with it. Otherwise `cancel` looks at the data.
std::string default_algorithm(const Experiment& experiment, const Inputs& inputs,
                              std::vector<std::string>& notes) {
  const auto& presets = registry::algorithms();
  const auto by_model =
      std::ranges::find(presets, component_name(experiment.model), &registry::Algorithm::model);
  const auto by_optimizer = std::ranges::find(presets, component_name(experiment.optimizer),
                                              &registry::Algorithm::optimizer);
  if (by_optimizer != presets.end() && by_optimizer->optimizer != "sgd")
    return by_optimizer->info.name;
  const bool names_learning =
      experiment.clip ||
      std::ranges::any_of(
          std::array{&experiment.optimizer, &experiment.loss, &experiment.regularizer,
                     &experiment.mic_weights, &experiment.schedule},
          [](const std::string* part) { return !part->empty(); });
  if (by_model != presets.end() && by_model->model != "fir" && !names_learning)
    return by_model->info.name;
  if (experiment.job == "anc" || names_learning) return "nlms";

  const auto picked = [&](const char* name, const char* reason) {
    notes.push_back(
        fmt::format("The algorithm is {}, {}. --algorithm picks another.", name, reason));
    return name;
  };
  if (experiment.step || experiment.l1 || experiment.l2 || experiment.eps)
    return picked("nlms", "since it takes a step, ε and penalties");
  if (!experiment.weighting.empty() ||
      (!experiment.weights.empty() && !experiment.weights.ends_with(".pt")))
    return picked("nlms", "since it takes FIR weights and a weighting");
  if (inputs.is_audio && experiment.model.empty())
    return picked("kalman", "which suits audio: it withstands double talk");
  if (experiment.taps.value_or(0) * inputs.scene.references > 1024)
    return picked("nlms", "which suits this many taps");
  return picked("rls", "which learns a short filter fastest");
}

bool grows_as_square(const FilterSpec& filter) {
  return filter.optimizer.type->bytes != nullptr && !filter.model.type->in_subbands;
}

// Audio needs a quarter of a second of echo, or 16 ms where the cost grows with the taps squared.
Index default_taps(const Experiment& experiment, const Inputs& inputs, const FilterSpec& filter) {
  const bool costly = grows_as_square(filter);
  if (experiment.job == "anc") return costly ? 128 : 512;
  return inputs.is_audio ? std::lround(inputs.scene.rate * (costly ? 0.016 : 0.256)) : 16;
}

// Refuses parts that cannot work together, with the reason.
void require_compatible(const FilterSpec& filter, const FirMatrix& secondary) {
  const OptimizerType& optimizer = *filter.optimizer.type;
  const bool subbands = filter.model.type->in_subbands;
  if (optimizer.least_squares &&
      (filter.loss.name() != "squared" || filter.eps || !filter.regularizers.empty() ||
       !filter.mic_weights.empty() || filter.clip)) {
    refuse(
        "The optimizer {} solves plain least squares, so it takes no other loss, normalisation, "
        "regularizer, "
        "--mic-weights or --clip. Use --loss squared alone, or another optimizer.",
        optimizer.info.name);
  }
  if (optimizer.holds_curvature && filter.model.name() != "fir") {
    refuse(
        "The optimizer {} knows the curvature of a plain FIR filter only. Use --model fir, or "
        "another optimizer.",
        optimizer.info.name);
  }
  if (optimizer.sets_its_own_rate && filter.schedule) {
    refuse("The optimizer {} sets its own rate, so it takes no --schedule.", optimizer.info.name);
  }
  if (subbands && filter.weighting)
    refuse(
        "The model {} learns each band apart, so --weighting would change nothing. Leave it out.",
        filter.model.name());
  if (optimizer.in_subbands && (!subbands || filter.block > 1)) {
    refuse(
        "The optimizer {} steps through the frames of a subband model, one at a time. Use --model "
        "subband and no --block.",
        optimizer.info.name);
  }
  if (subbands && optimizer.least_squares && !optimizer.in_subbands) {
    refuse("The model {} has a least-squares optimizer of its own. Use --optimizer kalman.",
           filter.model.name());
  }
  if (subbands && (!filter.estimate.is_identity() || !secondary.is_identity())) {
    refuse(
        "The model {} answers a whole window late, which is too late to drive a loudspeaker. Use "
        "it with cancel.",
        filter.model.name());
  }
}

// The filter that learns Ŝ. `rehearse_modelling` finds its levels and that of its probe.
Modelling modelling_for(const FilterSpec& filter, Index path_taps, Index seed) {
  Modelling modelling{0, path_taps, seed, {}};
  FilterSpec& modeller = modelling.filter;
  modeller.references = filter.references + filter.sources();
  modeller.taps = filter.taps + path_taps;
  modeller.block = round_up(2048, filter.block);
  modeller.rate = filter.rate;
  modeller.estimate = FirMatrix::identity(filter.mics());
  modeller.model = registry::find(registry::models(), "model", "fir");
  modeller.loss = registry::find(registry::losses(), "loss", "squared");
  modeller.optimizer = registry::find(registry::optimizers(), "optimizer", "newton:iterations=24");
  return modelling;
}

}  // namespace

FilterSpec choose_filter(Experiment& experiment, const Inputs& inputs,
                         std::vector<std::string>& notes) {
  if (experiment.algorithm.empty())
    experiment.algorithm = default_algorithm(experiment, inputs, notes);
  const registry::Algorithm& preset = registry::find_algorithm(experiment.algorithm);
  experiment.algorithm = preset.info.name;

  FilterSpec filter;
  filter.references = inputs.scene.references;
  filter.rate = inputs.scene.rate;
  filter.saturation = experiment.estimate_saturation;
  filter.estimate = inputs.estimate;
  filter.uncertainty = inputs.uncertainty;
  filter.model = choose(registry::models(), "model", experiment.model, preset.model);
  experiment.loss = loss_spec(experiment.loss);
  filter.loss = choose(registry::losses(), "loss", experiment.loss, preset.loss);
  filter.optimizer =
      choose(registry::optimizers(), "optimizer", experiment.optimizer, preset.optimizer);
  if (!experiment.weights.empty()) load_initial_weights(experiment, filter);
  experiment.taps = filter.taps =
      experiment.taps.value_or(default_taps(experiment, inputs, filter));
  const auto default_block = filter.optimizer.type->default_block;
  experiment.block = filter.block = experiment.block.value_or(
      default_block != nullptr ? default_block(filter.sizes(1), filter.mics()) : 1);
  choose_cost(experiment, filter);
  if (!experiment.schedule.empty() && lower(experiment.schedule) != "none")
    filter.schedule = choose(schedule_types(), "schedule", experiment.schedule, "");
  filter.clip = experiment.clip;
  if (filter.loss.options.flag("normalize"))
    filter.eps = experiment.eps.value_or(1);  // until the levels are known
  require_compatible(filter, inputs.scene.secondary);
  if (const Index unknowns = filter.model.type->parameters(filter.model.options, filter.sizes(1));
      grows_as_square(filter) && unknowns > 1024) {
    notes.push_back(
        fmt::format("{} costs the square of its {} weights for each sample, so this may take long.",
                    filter.optimizer.name(), unknowns));
  }
  if (experiment.eps && !filter.eps) {
    notes.emplace_back("--eps has no effect, since the loss is not normalised.");
  }
  if (experiment.online_modelling) {
    filter.modelling = std::make_shared<const Modelling>(
        modelling_for(filter, inputs.estimate.taps, *experiment.seed));
  }
  return filter;
}

}  // namespace antiphase
