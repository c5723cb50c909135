#pragma once

#include "setup/job.hpp"

namespace antiphase {

/// `--loss` as "name:options". Arithmetic stands for "typed:cost=...".
std::string loss_spec(const std::string& text);

/// `--algorithm`, or the preset that the request's parts imply, or the job's default.
const registry::Algorithm& choose_algorithm(const Experiment& request, const FilterJob& job,
                                            const Inputs& inputs, std::vector<std::string>& notes);

/// The filter of a case whose inputs and algorithm are known, but for its levels and a default ε.
FilterSpec choose_filter(const Case& one, std::vector<std::string>& notes);

}  // namespace antiphase
