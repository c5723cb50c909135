#pragma once

#include <optional>

#include "antiphase/io/file.hpp"

/// MATLAB files of version 4 to 7.3, through matio.
namespace antiphase::io {

struct MatVariable {
  Array array;
  /// From a scalar named fs, rate, sample_rate or sr in any letter case; 0 if there is none.
  double rate = 0;
  /// From a scalar named `uncertainty`: the error of measured paths, as a share of their norm.
  std::optional<double> uncertainty = {};
};

/// Reads one variable. With no name, the file must hold exactly one numeric array.
MatVariable read_mat(const Path& path, const std::string& variable);

std::vector<std::string> mat_variable_names(const Path& path);

/// Writes a version 5 file with the array under `variable`, the rate under "fs", and any
/// uncertainty under "uncertainty".
void write_mat(const Path& path, const std::string& variable, const MatVariable& contents);

}  // namespace antiphase::io
