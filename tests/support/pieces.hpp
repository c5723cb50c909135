#pragma once

#include "simulation/operation_threads.hpp"
#include "simulation/simulation.hpp"

namespace antiphase::test {

/// The errors of one run that is saved wherever it can be, and each time goes on in a new
/// simulation.
inline Signal solve_in_pieces(const Setup& setup, double step) {
  const OperationThreads threads(1);
  Signal error;
  auto simulation = std::make_unique<Simulation>(setup, std::vector<Run>{{0, step}});
  while (!simulation->done()) {
    simulation->advance();
    error.append(simulation->response(0).error);
    if (simulation->done() || !simulation->can_save()) continue;
    auto resumed = std::make_unique<Simulation>(setup, std::vector<Run>{{0, step}});
    resumed->resume(simulation->progress(), simulation->loop().save());
    simulation = std::move(resumed);
  }
  return error;
}

}  // namespace antiphase::test
