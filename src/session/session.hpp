#pragma once

#include "report/folder.hpp"

/// A study in a folder, for both the program and the library.
namespace antiphase {

struct Opening {
  /// Set if this process runs one of so many shards.
  std::optional<Index> shards = {};
  /// Whether to resume whatever the folder holds, and not only the same request.
  bool takes_any_request = false;
  /// Hears of the cases once their inputs are open, before any search for a step.
  std::function<void(const std::vector<Case>&)> announce = [](const std::vector<Case>&) {};
};

/// Plans a study and stores it in the folder's checkpoint, or loads the stopped one that is there.
/// Refuses to replace a result, or to go on with another request.
Checkpoint::Manifest open_study(const report::ResultFolder& folder,
                                const std::vector<NamedExperiment>& experiments,
                                const RunOptions& options, const Opening& opening = {});

}  // namespace antiphase
