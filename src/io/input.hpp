#pragma once

#include <cstdint>
#include <utility>

#include "core/source.hpp"
#include "io/file.hpp"

namespace antiphase::io {

/// "file.mat:Variable" or "file.csv:Column,Column", taken apart.
struct InputName {
  Path file;
  std::string selector;

  /// A colon that is part of an existing file's name stays in it.
  static InputName parse(const std::string& text);
  std::string text() const { return file.string() + (selector.empty() ? "" : ":" + selector); }
  /// For a MAT file, the two parts of the selector "Variable:Columns". Either may be left out.
  std::pair<std::string, std::string> variable_and_columns() const;
};

enum class Format : std::uint8_t { kAudio, kNpy, kMat, kTable };

/// Judged by a file's first bytes, and failing that by its extension.
Format format_of(const Path& file);

struct SignalFile {
  Source source;
  Format format = Format::kAudio;
  /// The names of a table's chosen columns.
  std::vector<std::string> columns;
  /// The rate that an unlabelled time column suggests, or 0. `source.rate` is the stated one.
  double guessed_rate = 0;
  /// The time of the first sample in seconds, if the header of a table states it.
  double start = 0;
  /// Whether the rate comes from a line of that header.
  bool rate_is_in_header = false;
};

/// Opens a signal in any format, as [time, channel]. A .mat file takes "file:Variable:Columns".
SignalFile open_signal(const std::string& name);

/// An array in memory, read and checked as that of a MAT file is.
SignalFile signal_of(const std::string& name, const Array& array, double rate);

}  // namespace antiphase::io
