#pragma once

#include "processors/implementation.hpp"

namespace antiphase {

/// Converts the state of a batch of runs that a checkpoint of format 1 holds into today's. Any
/// later state is returned as it is. The task's backend names the engine that goes on with it, from
/// the frame `position`.
Snapshot from_format_1(Snapshot stored, const Task& task, std::span<const double> steps,
                       Index position);

}  // namespace antiphase
