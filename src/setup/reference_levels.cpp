#include "setup/reference_levels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "signals/signal_effects.hpp"
#include "signals/survey.hpp"

namespace antiphase {
namespace {

// The weights of a reference converge at a rate that is proportional to its power.
constexpr double kNotablePowerRatio = 10;

void note_unequal_levels(Case& prepared, const FilterSpec& filter) {
  const bool follows_gradient =
      filter.optimizer.type->is_gradient_descent || filter.optimizer.type->sets_its_own_rate;
  const std::vector<double>& levels = filter.levels.reference;
  const auto [weakest, strongest] = std::ranges::minmax_element(levels);
  const double ratio = std::pow(*strongest / *weakest, 2);
  if (filter.frozen || !follows_gradient || filter.optimizer.type->least_squares ||
      ratio < kNotablePowerRatio)
    return;
  prepared.notes.push_back(fmt::format(
      "Reference {} is {:.0f} dB weaker than reference {}. They share one step, so its weights "
      "learn about {:.2g} times more slowly. --normalize-references brings all to one level.",
      weakest - levels.begin() + 1, 10 * std::log10(ratio), strongest - levels.begin() + 1, ratio));
}

}  // namespace

void settle_reference_levels(Case& prepared, Setup& setup) {
  FilterSpec& filter = setup.filter;
  const bool wanted = prepared.experiment.normalize_references == "true";
  if (!filter.model.type->is_fir) {
    if (wanted)
      prepared.notes.emplace_back("--normalize-references has no effect on models other than fir.");
    return;
  }
  if (!wanted) {
    note_unequal_levels(prepared, filter);
    return;
  }
  std::vector<double>& gains = prepared.reference_gains = filter.levels.reference;
  for (double& gain : gains) gain = filter.levels.mean_reference() / gain;
  setup.scene = with_reference_gains(setup.scene, gains);
  filter.levels = survey(setup.scene, filter.estimate, filter.taps).levels;
  if (!filter.initial_taps) return;
  std::vector<double> inverses = gains;
  for (double& gain : inverses) gain = 1 / gain;
  filter.initial_taps = with_input_gains(*filter.initial_taps, inverses);
}

}  // namespace antiphase
