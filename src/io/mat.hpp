#pragma once

#include <optional>

#include "io/file.hpp"

/// MATLAB files of version 4 to 7.3, through matio, and Octave's text files.
namespace antiphase::io {

struct MatVariable {
  Array array;
  /// From a scalar with a name such as fs or samplingRate; 0 if there is none.
  double rate = 0;
  /// From a scalar named `uncertainty`: the error of measured paths, as a share of their norm.
  std::optional<double> uncertainty = {};
};

/// Reads one variable, or a part of one such as "rig.paths{2}". With no name, the file must hold
/// exactly one numeric array.
MatVariable read_mat(const Path& path, const std::string& variable);

/// The names that `read_mat` takes, including those of fields and cells.
std::vector<std::string> mat_variable_names(const Path& path);

/// Writes a version 5 file with the array under `variable`, the rate under "fs", and any
/// uncertainty under "uncertainty".
void write_mat(const Path& path, const std::string& variable, const MatVariable& contents);

}  // namespace antiphase::io
