#include "setup/cost_choice.hpp"

#include <algorithm>

#include "antiphase/experiment/registry.hpp"
#include "core/limits.hpp"
#include "dsp/weighting.hpp"
#include "setup/inputs.hpp"

namespace antiphase {
namespace {

void add_regularizers(Experiment& experiment, FilterSpec& filter) {
  const auto& types = registry::regularizers();
  for (const auto& [name, weight] : {std::pair{"l1", experiment.l1}, {"l2", experiment.l2}}) {
    if (weight.value_or(0) > 0)
      filter.regularizers.push_back(
          registry::find(types, "regularizer", fmt::format("{}:weight={}", name, *weight)));
  }
  const auto listed = registry::find_all(types, "regularizer", experiment.regularizer);
  filter.regularizers.insert(filter.regularizers.end(), listed.begin(), listed.end());
  if (!listed.empty()) experiment.regularizer = registry::spec_of(listed);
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

FirMatrix weighting_filter(const Experiment& experiment, double rate) {
  const std::string& name = experiment.weighting;
  if (lower(name) == "a") return a_weighting(rate);
  const io::PathFile file = io::read_paths(name, "");
  if (file.paths.outputs * file.paths.inputs > 1 || file.paths.taps > limits::kWeightingTaps) {
    refuse("{} must be one filter of at most {} taps, which all microphones share.", name,
           limits::kWeightingTaps);
  }
  return file.rate == 0 || file.rate == rate
             ? file.paths
             : io::resample_paths(file, rate, ringing_of(experiment));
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

void choose_cost(Experiment& experiment, FilterSpec& filter) {
  add_regularizers(experiment, filter);
  if (!experiment.mic_weights.empty())
    filter.mic_weights = mic_weights(experiment.mic_weights, filter.mics());
  if (experiment.weighting.empty() || lower(experiment.weighting) == "none") return;
  filter.weighting = weighting_filter(experiment, filter.rate);
  filter.estimate = in_series(filter.estimate, *filter.weighting);
}

}  // namespace antiphase
