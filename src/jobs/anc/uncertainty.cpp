#include <algorithm>
#include <cmath>

#include "dsp/path_effects.hpp"
#include "jobs/anc/rig.hpp"

namespace antiphase {
namespace {

// For an Ŝ whose error nobody has measured: a misalignment of −20 dB, as a quick measurement gives.
constexpr double kCautiousUncertainty = 0.1;

// A wrong gain or delay scales or turns Ŝ in proportion to its size. Unlike noise, it adds nothing
// where Ŝ is weak, so its norm overstates the danger, and the cautious figure is its limit.
double systematic_error(const Experiment& experiment, const FirMatrix& given) {
  FirMatrix changed = scaled(delayed(given, experiment.estimate_delay.value_or(0)),
                             experiment.estimate_gain.value_or(1));
  const double whole = energy(changed.values);
  const double cut =
      whole - energy(changed.tap_range(0, experiment.estimate_taps.value_or(changed.taps)).values);
  const bool turned =
      experiment.estimate_delay.value_or(0) != 0 || experiment.estimate_gain.value_or(1) != 1;
  const double turn = turned ? std::pow(10, misalignment_db(changed, given) / 20) : 0;
  return std::hypot(std::min(turn, kCautiousUncertainty), std::sqrt(std::max(cut, 0.0) / whole));
}

}  // namespace

double uncertainty_of_estimate(const Experiment& experiment, const Scene& scene,
                               const FirMatrix& given, const std::optional<io::PathFile>& file) {
  if (experiment.estimate_uncertainty || experiment.online_modelling)
    return experiment.estimate_uncertainty.value_or(0);
  // Independent errors add in power.
  const double stated =
      std::hypot(file ? file->uncertainty.value_or(kCautiousUncertainty) : 0,
                 experiment.estimate_error.value_or(0), systematic_error(experiment, given));
  const bool plant_departs = scene.later_secondary || !scene.returns.empty() ||
                             scene.loudspeaker != saturating(experiment.estimate_saturation);
  return std::max(stated, plant_departs ? kCautiousUncertainty : 0);
}

}  // namespace antiphase
