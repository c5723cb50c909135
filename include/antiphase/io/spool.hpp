#pragma once

#include "antiphase/core/source.hpp"
#include "antiphase/io/file.hpp"

namespace antiphase::io {

/// Bare little-endian frames. With no header to keep up, the file is good up to any frame that was
/// secured, however the process died.
struct Spool {
  Path file;
  Index channels;
  bool float64;

  Index frame_bytes() const { return channels * (float64 ? 8 : 4); }
  /// Refuses a file with fewer frames than this.
  void require(Index frames) const;
  Stream read() const;
};

class SpoolWriter {
 public:
  /// Keeps the first `frames` frames of the file, and writes on from there.
  SpoolWriter(Spool spool, Index frames);
  void write(const Signal& signal);
  /// Returns once all is on the disk.
  void secure();

 private:
  Spool spool_;
  FileWriter file_;
};

}  // namespace antiphase::io
