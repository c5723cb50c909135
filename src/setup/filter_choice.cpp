#include "setup/filter_choice.hpp"

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "dsp/weighting.hpp"
#include "setup/training_choice.hpp"

namespace antiphase {
namespace {

void add_regularizers(const Experiment& experiment, FilterSpec& filter) {
  const auto& types = registry::regularizers();
  for (const auto& [name, weight] : {std::pair{"l1", experiment.l1}, {"l2", experiment.l2}}) {
    if (weight.value_or(0) > 0)
      filter.regularizers.push_back(
          registry::find(types, "regularizer", fmt::format("{}:weight={}", name, *weight)));
  }
  const auto listed = registry::find_all(types, "regularizer", experiment.regularizer);
  filter.regularizers.insert(filter.regularizers.end(), listed.begin(), listed.end());
}

std::vector<double> mic_weights(std::string text, Index mics) {
  std::ranges::replace(text, ',', '/');
  std::vector<double> weights;
  for (const std::string& item : split(text, '/'))
    weights.push_back(number_in_range("Each of --mic-weights", item, 0, 1e6));
  if (std::ssize(weights) != mics || energy(weights) == 0) {
    refuse(
        "--mic-weights needs one number for each of the {}, not all zero, as in 1/0.5/0. In a file "
        "that is text, since a list is a sweep.",
        counted(mics, "mic"));
  }
  return weights;
}

FirMatrix weighting_filter(const Experiment& experiment, const Inputs& inputs) {
  const double rate = inputs.scene.rate;
  const std::string& name = experiment.weighting;
  if (lower(name) == "a") return a_weighting(rate);
  const io::PathFile file = read_paths(experiment, name, "");
  if (file.paths.outputs * file.paths.inputs > 1 || file.paths.taps > limits::kWeightingTaps) {
    refuse("{} must be one filter of at most {} taps, which all microphones share.", name,
           limits::kWeightingTaps);
  }
  return file.rate == 0 || file.rate == rate ? file.paths
                                             : io::resample_paths(file, rate, inputs.ringing);
}

bool grows_as_square(const OptimizerType& optimizer) {
  return optimizer.bytes != nullptr && !optimizer.in_subbands;
}

// Refuses parts that cannot work together, with the reason.
void require_compatible(const FilterSpec& filter, const FirMatrix& secondary) {
  const OptimizerType& optimizer = *filter.optimizer.type;
  const ModelType& model = *filter.model.type;
  if (optimizer.least_squares &&
      (!filter.loss.type->is_plain_square || filter.eps || !filter.regularizers.empty() ||
       !filter.mic_weights.empty() || filter.clip)) {
    refuse(
        "The optimizer {} solves plain least squares, so it takes no other loss, normalisation, "
        "regularizer, "
        "--mic-weights or --clip. Use --loss squared alone, or another optimizer.",
        optimizer.info.name);
  }
  if (optimizer.holds_curvature && !model.is_fir) {
    refuse(
        "The optimizer {} knows the curvature of a plain FIR filter only. Use --model fir, or "
        "another optimizer.",
        optimizer.info.name);
  }
  if (optimizer.sets_its_own_rate && filter.schedule) {
    refuse("The optimizer {} sets its own rate, so it takes no --schedule.", optimizer.info.name);
  }
  if (optimizer.in_subbands && (!model.in_subbands || filter.block > 1)) {
    refuse(
        "The optimizer {} steps through the frames of a subband model, one at a time. Use --model "
        "subband and no --block.",
        optimizer.info.name);
  }
  if (!model.check) return;
  model.check({.has_secondary_path = !filter.estimate.is_identity() || !secondary.is_identity(),
               .has_weighting = filter.weighting.has_value(),
               .least_squares_in_time = optimizer.least_squares && !optimizer.in_subbands});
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

std::string loss_spec(const std::string& text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const std::string head(trim(text.substr(0, colon)));
  if (head.size() > 1 &&
      head.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") ==
          std::string::npos)
    return text;
  return text.empty() ? text
                      : "typed:" + (colon < text.size() ? text.substr(colon + 1) + "," : "") +
                            "cost=" + head;
}

const registry::Algorithm& choose_algorithm(const Experiment& request, const FilterJob& job,
                                            const Inputs& inputs, std::vector<std::string>& notes) {
  if (!request.algorithm.empty()) return registry::find_algorithm(request.algorithm);
  for (const registry::Algorithm& preset : registry::algorithms()) {
    if (preset.comes_with_optimizer &&
        component_name(preset.optimizer) == component_name(request.optimizer))
      return preset;
  }
  const bool names_learning =
      request.clip || !(request.optimizer + request.loss + request.regularizer +
                        request.mic_weights + request.schedule)
                           .empty();
  if (names_learning) return registry::find_algorithm("nlms");
  for (const registry::Algorithm& preset : registry::algorithms()) {
    if (preset.comes_with_model && component_name(preset.model) == component_name(request.model))
      return preset;
  }
  return registry::find_algorithm(job.default_algorithm(request, inputs, notes));
}

FilterSpec choose_filter(const Case& one, std::vector<std::string>& notes) {
  const Experiment& experiment = one.experiment;
  const Inputs& inputs = *one.inputs;
  const auto part = [](const auto& types, const char* kind, const std::string& named,
                       const std::string& preset) {
    return registry::find(types, kind, named.empty() ? preset : named);
  };
  FilterSpec filter;
  filter.references = inputs.scene.references;
  filter.rate = inputs.scene.rate;
  filter.saturation = experiment.estimate_saturation;
  filter.estimate = inputs.estimate;
  filter.uncertainty = inputs.uncertainty;
  filter.model = part(registry::models(), "model", experiment.model, one.algorithm->model);
  filter.loss = part(registry::losses(), "loss", loss_spec(experiment.loss), one.algorithm->loss);
  filter.optimizer =
      part(registry::optimizers(), "optimizer", experiment.optimizer, one.algorithm->optimizer);
  const OptimizerType& optimizer = *filter.optimizer.type;
  const std::optional<Index> taps =
      experiment.weights.empty() ? experiment.taps : load_initial_weights(experiment, filter);
  filter.taps = taps.value_or(one.job->default_taps(inputs, grows_as_square(optimizer)));
  filter.block = experiment.block.value_or(
      optimizer.default_block ? optimizer.default_block(filter.sizes(1), filter.mics()) : 1);
  add_regularizers(experiment, filter);
  if (!experiment.mic_weights.empty())
    filter.mic_weights = mic_weights(experiment.mic_weights, filter.mics());
  if (!experiment.weighting.empty() && lower(experiment.weighting) != "none") {
    filter.weighting = weighting_filter(experiment, inputs);
    filter.estimate = in_series(filter.estimate, *filter.weighting);
  }
  if (!experiment.schedule.empty() && lower(experiment.schedule) != "none")
    filter.schedule = registry::find(schedule_types(), "schedule", experiment.schedule);
  filter.clip = experiment.clip;
  if (filter.loss.options.flag("normalize"))
    filter.eps = experiment.eps.value_or(1);  // until the levels are known
  require_compatible(filter, inputs.scene.secondary);
  if (const Index unknowns = filter.model.type->parameters(filter.model.options, filter.sizes(1));
      grows_as_square(optimizer) && unknowns > 1024) {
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
