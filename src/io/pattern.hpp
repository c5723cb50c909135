#pragma once

#include <string>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase::io {

/// The inputs that a name such as "S{source}{mic}.mat" stands for.
struct InputGrid {
  bool by_mic = false;
  bool by_source = false;
  Index mics = 1;
  Index sources = 1;
  /// [mic][source]
  std::vector<std::string> names;
};

/// Fills in {mic} and {source} (or {reference}), in the file's name or a .mat variable's.
/// Numbers run from 0 or 1 without gaps, and may be padded with zeros. A plain name stands for
/// itself.
InputGrid expand_pattern(const std::string& pattern);

}  // namespace antiphase::io
