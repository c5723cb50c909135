#pragma once

#include "core/source.hpp"
#include "io/file.hpp"

namespace antiphase::io {

/// Bare little-endian frames. With no header to keep up, the file is good up to any frame that was
/// secured, however the process died. A second file has a checksum for each such frame.
struct Spool {
  Path file;
  Index channels;
  bool float64;

  Index frame_bytes() const { return channels * (float64 ? 8 : 4); }
  static Path checksums_of(Path file) { return file.replace_extension(".sums"); }
  /// Refuses a file with fewer frames than this, or one whose frames have changed.
  void require(Index frames) const;
  Stream read() const;
};

/// A running FNV-1a checksum over the 32-bit words of a spool's first `bytes` bytes.
struct SpoolChecksum {
  std::uint64_t bytes = 0, hash = 14695981039346656037U;

  void add(std::string_view more);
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
  SpoolChecksum checksum_;
  FileWriter file_, checksums_;
};

}  // namespace antiphase::io
