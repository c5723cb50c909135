#pragma once

#include <string>

#include "antiphase/experiment/plan.hpp"

namespace antiphase::cli {

inline constexpr int kDone = 0;
inline constexpr int kInternalError = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kDiverged = 3;

/// The flags that say where results go. They are no part of an experiment.
struct Output {
  std::string folder;
  bool overwrite = false;
};

/// Runs a plan, prints and saves its result, and returns the exit status.
int run_plan(const Plan& plan, const Output& output);

/// Every component, with its options.
std::string component_list();
/// Only their names, for `--help`.
std::string component_names();

}  // namespace antiphase::cli
