#include "setup/training_choice.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "io/columns.hpp"
#include "io/input.hpp"
#include "io/mat.hpp"
#include "io/npy.hpp"
#include "models/torch_file.hpp"

namespace antiphase {
namespace {

bool is_torch_file(const io::Path& file) {
  return file.extension() == ".pt" || file.extension() == ".pth";
}

// Removes a number from the arrays, and gives it. One that is missing is zero.
double take_number(NamedArrays& arrays, const char* name) {
  const auto found = arrays.extract(name);
  return found && !found.mapped().values.empty() ? found.mapped().values[0] : 0;
}

SavedConditions take_conditions(const std::string& file, NamedArrays& arrays) {
  const auto count = [&](const char* name) {
    const double value = take_number(arrays, name);
    if (!(std::abs(value) <= limits::kTaps))
      refuse("{} is damaged: its {} is {}. Save it again.", file, name, value);
    return static_cast<Index>(value);
  };
  return {count("taps"), count("reference_shift"), count("removes_offsets") != 0};
}

// The taps at the start that are zero in every filter.
Index leading_zeros(const FirMatrix& taps) {
  Index count = 0;
  while (count + 1 < taps.taps && energy(taps.tap_range(count, 1).values) == 0) ++count;
  return count;
}

NamedArrays read_weights(const Experiment& request) {
  const std::string& name = request.weights;
  if (const InputArray* given = array_named(request, name))
    return given->model.empty()
               ? NamedArrays{{"weights", given->array}, {"rate", {{}, {given->rate}}}}
               : given->model;
  const io::InputName input = io::InputName::parse(name);
  if (is_torch_file(input.file)) return parse_torch_file(name, io::read_file(input.file));
  const io::Format format = io::format_of(input.file);
  if (format == io::Format::kMat) {
    const io::MatVariable read = io::read_mat(input.file, input.selector);
    return {{"weights", read.array}, {"rate", {{}, {read.rate}}}};
  }
  if (format == io::Format::kNpy)
    return {{"weights", io::parse_npy(name, io::read_file(input.file))}};
  const Source source = io::open_signal(name).source;
  if (source.channels > 1 || source.frames > limits::kTaps)
    refuse("{} is not one filter. Save several as .npy or .mat.", name);
  return {{"weights", {{source.frames}, source.open(0)(source.frames).values}}};
}

// Axes of length one may be missing or extra, as MATLAB and vectors leave them.
FirMatrix taps_of(const std::string& name, const Array& array, const FilterSpec& filter) {
  const Index filters = filter.sources() * filter.references;
  FirMatrix taps(filter.sources(), filter.references, std::ssize(array.values) / filters);
  std::vector<Index> wanted{taps.outputs, taps.inputs, taps.taps}, found = array.shape;
  std::erase(wanted, 1);
  std::erase(found, 1);
  if (found != wanted || taps.taps == 0 || taps.taps > limits::kTaps) {
    refuse("{} has the shape {}, but the weights here are [source, reference, tap] = {}x{}xN.",
           name, fmt::join(array.shape, "x"), taps.outputs, taps.inputs);
  }
  Signal checked(std::ssize(array.values), 1);
  taps.values = checked.values = array.values;
  io::require_finite(name, checked);
  return taps;
}

}  // namespace

NamedArrays SavedConditions::arrays() const {
  return {{"taps", Array::scalar(taps)},
          {"reference_shift", Array::scalar(reference_shift)},
          {"removes_offsets", Array::scalar(removes_offsets ? 1 : 0)}};
}

bool names_whole_model(const Experiment& request) {
  if (const InputArray* given = array_named(request, request.weights)) return !given->model.empty();
  return !request.weights.empty() && is_torch_file(io::InputName::parse(request.weights).file);
}

std::optional<SavedConditions> saved_conditions(const Experiment& experiment) {
  if (!names_whole_model(experiment)) return std::nullopt;
  NamedArrays arrays = read_weights(experiment);
  const SavedConditions conditions = take_conditions(experiment.weights, arrays);
  arrays.erase("weights");
  arrays.erase("rate");
  return arrays.empty() ? std::nullopt : std::optional(conditions);
}

std::optional<Index> load_initial_weights(const Experiment& experiment, FilterSpec& filter) {
  NamedArrays arrays = read_weights(experiment);
  const auto linear = arrays.extract("weights");
  const double rate = take_number(arrays, "rate");
  const SavedConditions conditions = take_conditions(experiment.weights, arrays);
  if (rate > 0 && std::abs(rate / filter.rate - 1) > 1e-6) {
    refuse("{} is for {:g} Hz, but the run is at {:g}. Add --rate {:g}.", experiment.weights, rate,
           filter.rate, rate);
  }
  if (!filter.model.type->is_fir) {
    if (arrays.empty())
      refuse("{} holds only FIR taps. For {}, give the weights.pt of an earlier run.",
             experiment.weights, filter.model.name());
    filter.initial_parameters = std::move(arrays);
    if (experiment.taps) return experiment.taps;
    if (conditions.taps > 0) return conditions.taps;
    if (linear && !linear.mapped().shape.empty()) return linear.mapped().shape.back();
    return std::nullopt;
  }
  if (!linear || !arrays.empty())
    refuse("{} is not of a plain FIR filter. Name the model that it was saved with.",
           experiment.weights);
  const FirMatrix taps = taps_of(experiment.weights, linear.mapped(), filter);
  filter.initial_taps = taps;
  if (experiment.align == "on") {
    // Moving the reference will take over the delay that the leading zeros stand for.
    const Index delay = std::max<Index>(leading_zeros(taps) - longest_lead(filter.rate), 0);
    return experiment.taps.value_or(taps.taps - delay);
  }
  if (experiment.taps && *experiment.taps < taps.taps)
    refuse("{} has {} taps, more than --taps {}. Leave --taps out.", experiment.weights, taps.taps,
           *experiment.taps);
  return experiment.taps.value_or(taps.taps);
}

void fit_initial_taps(const Experiment& experiment, double whole_energy, FilterSpec& filter) {
  constexpr double kLeastShare = 0.99;
  filter.initial_taps = filter.initial_taps->tap_range(0, filter.taps);
  if (energy(filter.initial_taps->values) < kLeastShare * whole_energy) {
    refuse(
        "Part of {} lies outside the {} taps that --align on puts around this recording's echo. "
        "Leave out --align and --taps.",
        experiment.weights, filter.taps);
  }
}

// Scoring starts after the training stretch.
void plan_training(const Experiment& experiment, const Inputs& inputs, Setup& setup) {
  const double share = experiment.train.value_or(1);
  Training& training = setup.training;
  training.epochs = experiment.epochs.value_or(0);
  training.frames =
      std::max<Index>(1, std::llround(share * static_cast<double>(setup.scene.frames)));
  training.freeze = experiment.freeze == "true";
  if (training.epochs == 0 && experiment.train)
    refuse("--train says what --epochs see. Add --epochs.");
  setup.filter.frozen = training.freeze && training.epochs == 0;
  if (setup.filter.frozen && experiment.weights.empty())
    refuse("--freeze would keep the weights at zero. Add --weights or --epochs.");
  const double frames =
      static_cast<double>(training.epochs) * static_cast<double>(training.frames) +
      (training.freeze ? 0 : static_cast<double>(setup.scene.frames));
  setup.filter.duration = frames / setup.scene.rate;
  setup.score_from = experiment.score_from.value_or(share < 1 ? share : inputs.score_from);
}

}  // namespace antiphase
