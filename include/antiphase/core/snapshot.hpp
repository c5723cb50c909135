#pragma once

#include <map>
#include <string>

#include "antiphase/core/error.hpp"
#include "antiphase/core/types.hpp"

namespace antiphase {

using NamedArrays = std::map<std::string, Array>;

/// The count that is stored under `name`, or 0 if there is none.
inline Index count_in(const NamedArrays& arrays, const std::string& name) {
  return arrays.contains(name) ? static_cast<Index>(arrays.at(name).values.at(0)) : 0;
}

/// The values of `saved`. Refuses them unless they are `size` many.
inline const std::vector<double>& saved_values(const Array& saved, size_t size) {
  if (saved.values.size() != size)
    refuse("The checkpoint is of another filter. Start again with --overwrite.");
  return saved.values;
}

/// All that a filter must be told to go on from where it was. Checkpoints store the names.
struct Snapshot {
  /// What it has learnt.
  NamedArrays learnt;
  /// Its recent signals. Without them it goes on as if after silence.
  NamedArrays history;
  /// The archive of a `torch::optim::Optimizer`.
  std::string optimizer;

  /// Takes in another snapshot, whose names each get `prefix` in front.
  void add(const std::string& prefix, Snapshot other);
  /// The snapshot that was added under `prefix`.
  Snapshot part(const std::string& prefix) const;
};

}  // namespace antiphase
