#pragma once

#include "processors/implementation.hpp"

namespace antiphase {

/// Whether a task can be compiled, and whether that pays.
struct CompilePlan {
  /// Why it runs eagerly, as a clause. Empty if it is compiled.
  std::string why_eager;
  /// Whether the only reason is that eager autograd ends sooner.
  bool eager_is_faster = false;
};

/// Records the task's step, compiles it, and checks it against the torch code. Given `trials`, it
/// first weighs the time to compile against what that many runs would gain. Both are estimated from
/// the recorded operations, and not from a clock or the cache, so the same command always gives the
/// same numbers.
CompilePlan plan_compiling(const Task& task, std::optional<Index> trials = std::nullopt);

/// The same checks for a step that is to be exported, which needs no compiler here. Throws
/// `compile::Unsupported`.
void require_recordable(const FilterSpec& spec, bool float64);

}  // namespace antiphase
