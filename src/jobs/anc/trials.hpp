#pragma once

#include "setup/case.hpp"

namespace antiphase {

/// Whether each trial has a filter of its own, because it draws an error in Ŝ or a probe.
bool draws_filters(const Case& one, const FilterSpec& filter);

/// The setup with this trial's draws. The levels, and so ε, stay those of the first trial.
Setup setup_of_trial(const Case& one, Index trial);

}  // namespace antiphase
