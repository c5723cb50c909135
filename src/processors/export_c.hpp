#pragma once

#include "adapt/filter_spec.hpp"

namespace antiphase {

/// A whole adaptive algorithm in C99, for a DSP.
struct ExportedC {
  /// The texts of filter.h and filter.c.
  std::string header, source;
  /// The size of `filter_state`, and of the constant tables.
  Index state_bytes = 0, table_bytes = 0;
  /// For each sample. A division counts as a multiplication.
  double multiplications = 0, libm_calls = 0;
};

/// What the simulation did to the references before the filter saw them.
struct ReferenceConditions {
  /// A factor on each, which the exported code applies itself. Empty for none.
  std::vector<double> gains;
  /// Sentences for the header, on what the caller must do. They must hold no text of a user's.
  std::vector<std::string> duties;
};

/// Records the filter's step, and writes it out from its first state. Throws `InputError` if that
/// cannot be done safely.
ExportedC export_c(const FilterSpec& spec, double step, bool float64,
                   const ReferenceConditions& conditions);

}  // namespace antiphase
