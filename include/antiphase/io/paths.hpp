#pragma once

#include <optional>
#include <string>

#include "antiphase/core/types.hpp"

namespace antiphase::io {

struct PathFile {
  std::string name;
  /// [mic, source, tap]
  FirMatrix paths;
  /// Hertz, or 0 if the file stores none.
  double rate = 0;
  /// The error of the paths as a share of their norm, if a MAT file states it. For a set of files
  /// it is the largest that any of them states.
  std::optional<double> uncertainty = {};
};

/// Reads impulse responses from one file, or from a pattern of files.
/// `axes` names each file's axes, as in "mic,tap,source". Without it the longest axis is the taps,
/// and the others are mic, then source, leaving out what the pattern numbers.
PathFile read_paths(const std::string& pattern, const std::string& axes);

/// The same frequency response at another rate.
FirMatrix resample_paths(const PathFile& file, double rate);

}  // namespace antiphase::io
