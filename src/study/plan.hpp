#pragma once

#include <string>
#include <vector>

#include "antiphase/experiment/experiment.hpp"

namespace antiphase {

/// A setting with one value, or with several to sweep over.
struct Assignment {
  const Setting* setting;
  std::vector<std::string> values;
};

using Assignments = std::vector<Assignment>;

struct Variant {
  std::string name;
  Assignments settings;
};

/// One run, a comparison or a sweep, as flags or an experiment file give it.
struct Plan {
  std::string job = "anc";
  Assignments settings;
  /// Each overrides `settings`.
  std::vector<Variant> variants;

  /// Makes `flags` win over both the shared settings and the variants.
  void override_with(const Assignments& flags);

  /// Every variant with every combination of the listed values.
  std::vector<NamedExperiment> expand() const;
};

}  // namespace antiphase
