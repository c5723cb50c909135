#include "jobs/anc/trials.hpp"

#include <algorithm>

#include "dsp/path_effects.hpp"
#include "dsp/weighting.hpp"
#include "jobs/anc/rig.hpp"
#include "signals/signal_effects.hpp"

namespace antiphase {
namespace {

// Seeds have 32 bits. An odd stride never repeats, and this one, near 2³² over the golden ratio,
// keeps the trials of small seeds apart.
Index seed_of_trial(Index seed, Index trial) { return (seed + trial * 0x9E3779B1) & 0xFFFFFFFF; }

bool rebuilds_references(const Experiment& experiment) {
  return experiment.control == "feedback" || experiment.control == "hybrid";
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

}  // namespace

bool draws_filters(const Case& one, const FilterSpec& filter) {
  const Experiment& experiment = one.experiment;
  if (experiment.same_estimate == "true") return false;
  const bool uses_estimate = !filter.frozen || rebuilds_references(experiment);
  return experiment.online_modelling || (experiment.estimate_error > 0 && uses_estimate);
}

Setup setup_of_trial(const Case& one, Index trial) {
  Setup setup = *one.setup;
  FilterSpec& filter = setup.filter;
  if (trial == 0 || !draws_filters(one, filter)) return setup;
  const Index seed = seed_of_trial(*one.experiment.seed, trial);
  if (filter.modelling) {
    const auto modelling = std::make_shared<Modelling>(*filter.modelling);
    modelling->seed = seed;
    filter.modelling = modelling;
    return setup;
  }
  const FirMatrix estimate = one.inputs->draw_estimate(seed);
  filter.estimate = filter.weighting ? in_series(estimate, *filter.weighting) : estimate;
  if (rebuilds_references(one.experiment))
    change_rebuilt_references(one, sum_of(estimate, scaled(one.inputs->estimate, -1)), setup.scene);
  return setup;
}

}  // namespace antiphase
