#pragma once

#include <optional>
#include <string>

#include "io/mat.hpp"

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
  /// What the user should know of how the paths were read.
  std::vector<std::string> notes = {};
  /// Whether the rate comes from a line of a table's header.
  bool rate_is_in_header = false;
};

/// Reads impulse responses from one file, or from a pattern of files.
/// `axes` names each file's axes, as in "mic,tap,source". Without it the longest axis is the taps,
/// and the others are mic, then source, leaving out what the pattern numbers.
/// If a table states its start time, tap 0 is the sample nearest to time zero.
PathFile read_paths(const std::string& pattern, const std::string& axes);
/// An array in memory, read and checked as that of a MAT file is.
PathFile paths_of(const std::string& name, const MatVariable& read, const std::string& axes);

/// What becomes of the ringing that resampling puts before a path's first tap and after its last.
/// Cutting it off changes the gain of a path that starts or ends abruptly.
enum class Ringing : std::uint8_t { kKeep, kCut };

/// The same frequency response at another rate.
FirMatrix resample_paths(const PathFile& file, double rate, Ringing ringing = Ringing::kKeep);

}  // namespace antiphase::io
