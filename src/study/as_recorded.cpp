#include "study/as_recorded.hpp"

#include <algorithm>

#include "signals/signal_effects.hpp"

namespace antiphase {
namespace {

// If the offset steps, this is its first level.
double offset_of(const Inputs& inputs, const char* role, Index channel) {
  const auto found = std::ranges::find_if(inputs.offsets, [&](const RemovedOffset& offset) {
    return offset.role == role && offset.channel == channel;
  });
  return found == inputs.offsets.end() ? 0 : found->level;
}

// A rule d − d₀ = Σ aᵢ·(xᵢ − x₀ᵢ) + c has the constant c + d₀ − Σ aᵢ·x₀ᵢ on the files as recorded.
void add_offsets(const Inputs& inputs, FuzzySystem& system) {
  const Index count = std::ssize(system.inputs), outputs = std::ssize(system.outputs);
  std::vector<double> offsets(count);
  for (Index i = 0; i < count; ++i) {
    offsets[i] = offset_of(inputs, "reference", i * inputs.scene.references / count);
    for (auto* memberships : {&system.inputs[i].memberships, &system.inputs[i].initial}) {
      for (Membership& membership : *memberships) membership.centre += offsets[i];
    }
  }
  for (Index rule = 0; rule < system.rules(); ++rule) {
    for (Index output = 0; output < outputs; ++output) {
      const std::vector<double> slopes = system.coefficients(rule, output);
      double& constant = system.consequents.values[(rule * (count + 1) + count) * outputs + output];
      constant += offset_of(inputs, "mixture", output);
      for (Index i = 0; i < count; ++i) constant -= slopes[i] * offsets[i];
    }
  }
}

}  // namespace

void restate_as_recorded(const Case& one, Detail& detail) {
  if (FirMatrix& weights = detail.weights; !weights.values.empty()) {
    weights = with_input_gains(weights, one.reference_gains)
                  .tap_range(-one.reference_shift,
                             weights.taps + std::max<Index>(one.reference_shift, 0));
  }
  for (FuzzySystem& system : detail.fuzzy_systems) {
    if (system.stands_alone && one.experiment.job == "cancel") add_offsets(*one.inputs, system);
  }
}

}  // namespace antiphase
