#pragma once

#include <functional>
#include <vector>

#include "antiphase/experiment/case.hpp"
#include "antiphase/experiment/outcome.hpp"

namespace antiphase {

/// Runs that go through one engine together, along its run axis.
struct Job {
  /// For each run, the index of its case.
  std::vector<Index> cases;
  std::vector<Run> runs;
};

/// Cuts the cases' trials into jobs. The cut depends on the cases alone, and not on the machine,
/// so that neither threads nor shards can change a result. The first job starts with the first
/// trial.
std::vector<Job> plan_jobs(const std::vector<Case>& cases);

/// A job's share of each of its cases, with the case's index.
using JobResult = std::vector<std::pair<Index, Outcome>>;

/// Runs a job to its end, and calls `after_chunk` as it goes.
JobResult run_job(const std::vector<Case>& cases, const Job& job,
                  const std::function<void(const Simulation&)>& after_chunk);

}  // namespace antiphase
