#pragma once

#include "adapt/filter_spec.hpp"
#include "antiphase/experiment/experiment.hpp"

namespace antiphase {

/// `--loss` as "name:options". Arithmetic stands for "typed:cost=...".
std::string loss_spec(const std::string& text);

/// Adds the regularizers and the weights over microphones and frequencies to a filter.
void choose_cost(Experiment& experiment, FilterSpec& filter);

}  // namespace antiphase
