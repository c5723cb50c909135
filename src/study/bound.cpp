#include "study/bound.hpp"

#include <map>

#include "antiphase/experiment/registry.hpp"
#include "plant/wiener.hpp"

namespace antiphase {
namespace {

Outcome wiener_outcome(const Case& one) {
  const Setup& setup = *one.setup;
  Setup ideal{setup.scene.plain(), {}, {.float64 = true}, setup.score_from};
  FilterSpec& filter = ideal.filter;
  filter.references = setup.filter.references;
  filter.taps = setup.filter.taps;
  filter.levels = setup.filter.levels;
  filter.estimate = setup.scene.secondary;
  filter.model = registry::find(registry::models(), "model", "fir");
  filter.optimizer = registry::find(registry::optimizers(), "optimizer", "sgd");
  filter.initial_taps = fit_wiener(ideal.scene, filter.taps).weights;
  filter.frozen = true;
  Simulation simulation(ideal, {{}});
  while (!simulation.done()) simulation.advance();
  return outcome_of(one, simulation, 0, 0);
}

}  // namespace

std::vector<std::shared_ptr<const Outcome>> wiener_bounds(const std::vector<Case>& cases) {
  std::map<std::tuple<const Inputs*, Index, Index, double, double>, std::shared_ptr<const Outcome>>
      known;
  std::vector<std::shared_ptr<const Outcome>> bounds(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& one = cases[i];
    if (one.experiment.bound != "true") continue;

    auto& bound = known[{one.inputs.get(), one.setup->filter.taps, one.reference_shift,
                         one.corrected_drift, one.setup->score_from}];
    if (!bound) bound = std::make_shared<const Outcome>(wiener_outcome(one));
    bounds[i] = bound;
  }
  return bounds;
}

}  // namespace antiphase
