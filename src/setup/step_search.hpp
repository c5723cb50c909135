#pragma once

#include "simulation/simulation.hpp"

namespace antiphase {

/// Finds the best step of plain gradient descent by trial runs of the kernel, on up to ten seconds
/// around the frame `loudest`. They keep the filter's taps, block, normalisation and leakage.
StepHints search_step(const Setup& setup, Index loudest);

/// The default step of the setup's own optimizer, given what the trial runs found.
double default_step(const Setup& setup, StepHints hints);

/// Adam's moves do not shrink with the error, so its best step is far from any rule. On an FIR
/// filter with no schedule, and unless that would be slow, this halves or doubles `step` for as
/// long as trial runs gain. Other optimizers keep theirs.
double refined_step(const Setup& setup, Index loudest, double step);

/// Halves `step` until the first `frames` frames of a trial run without diverging.
std::optional<double> first_stable_step(const Setup& setup, Run run, Index frames);

}  // namespace antiphase
