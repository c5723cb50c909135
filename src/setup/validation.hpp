#pragma once

#include "antiphase/experiment/experiment.hpp"

namespace antiphase {

/// The job's name in lower case. Refuses one that is neither "anc" nor "cancel".
std::string job_named(std::string_view name);

/// Refuses a setting that belongs to another job.
void require_suitable(const Setting& setting, const std::string& job);

/// Checks every field as if it had been given as a flag, and refuses the first that is wrong.
/// Returns the experiment as the flags would have stored it, with its choices in lower case.
Experiment validate(const Experiment& experiment);

}  // namespace antiphase
