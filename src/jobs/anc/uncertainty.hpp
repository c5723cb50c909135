#pragma once

#include "antiphase/experiment/experiment.hpp"
#include "io/paths.hpp"
#include "plant/scene.hpp"

namespace antiphase {

/// How far an experiment's Ŝ may be from the plant, as a share of its norm, by what the user has
/// said of both. It never compares Ŝ with the true paths.
///
/// `given` is Ŝ before any `--estimate-*` setting spoils it, and `file` is the
/// `--secondary-estimate`, if there is one. An Ŝ that is learnt during the run is measured then, so
/// here it has only what the user states.
double uncertainty_of_estimate(const Experiment& experiment, const Scene& scene,
                               const FirMatrix& given, const std::optional<io::PathFile>& file);

}  // namespace antiphase
