#pragma once

#include <string>
#include "antiphase/core/snapshot.hpp"
#include "antiphase/sim/engine.hpp"

namespace antiphase {

/// The frames of x, y and e that a filter and its plant can still feel, in whole folds of the
/// kernel.
Index memory_length(const FilterSpec& spec, const Scene& scene);

/// The latest signals of one run. With the weights they are all that the textbook loop would hold,
/// so a snapshot of them opens on any CPU or GPU, and under any later form of the kernel.
struct LoopHistory {
  Signal references, outputs, errors;

  LoopHistory(const FilterSpec& spec, const Scene& scene);

  void push(const Signal& reference, const Response& response);
  void save(const std::string& prefix, Snapshot& snapshot) const;
  void load(const std::string& prefix, const Snapshot& snapshot);
};

}  // namespace antiphase
