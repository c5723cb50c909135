#pragma once

#include <string>
#include <vector>

#include "setup/job.hpp"
#include "study/plan.hpp"

namespace antiphase::cli {

inline constexpr int kDone = 0;
inline constexpr int kInternalError = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kDiverged = 3;
/// Plus the signal's number, as a shell reports it.
inline constexpr int kInterrupted = 128;

/// The flags that say where and how much of a study runs. They are no part of an experiment.
struct Session : RunOptions {
  /// "I/N", or empty for the whole study.
  std::string shard;
};

/// Runs a plan, prints and saves its result, and returns the exit status.
/// A plan with no settings, other than `threads`, resumes whatever the folder holds.
int run_plan(Plan plan, const Session& session);

/// Makes the result of a sweep from the folders of its shards.
int merge(const std::vector<std::string>& folders, Session session);

/// The names of the experiments that come with the program, and the file that a name or a path
/// stands for.
std::string shipped_experiments();
std::string experiment_file(const std::string& name);

/// Every component, with its options.
std::string component_list();
/// Only their names, for `--help`.
std::string component_names();

}  // namespace antiphase::cli
