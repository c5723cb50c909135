#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "antiphase/core/types.hpp"
#include "core/limits.hpp"

namespace antiphase::io {

using Path = std::filesystem::path;

/// Refuses a file that is missing, unreadable, empty, a folder, a pipe or a device.
void require_file(const Path& path);
/// Refuses a file of more than `most_bytes`. By default that is the largest array and its header.
std::string read_file(const Path& path, Index most_bytes = 8 * limits::kArrayValues + (1 << 20));
/// The first 4 kB of a file, which show its format.
std::string read_start(const Path& path);
/// Returns once a file's contents, or a folder's list of names, are on the disk.
void sync_to_disk(const Path& path);

/// Writes a file in parts. Any failure, such as a full disk, is refused with its cause.
class FileWriter {
 public:
  explicit FileWriter(Path path, bool append = false);
  void write(std::string_view bytes);
  /// Returns once all is on the disk.
  void sync();
  void close();

 private:
  void check(bool succeeded) const;

  Path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const Path& path, std::string_view bytes);
/// Readers see the old file or the whole new one, even after a crash. Unless `replace`, a file that
/// is there stays, and the result is false.
bool write_atomically(const Path& path, std::string_view bytes, bool replace);

/// The number of values in an array of this shape. Refuses an empty one, and one past the limit.
Index checked_size(const std::string& name, const std::vector<Index>& shape);
/// Reorders values that were stored with the first axis varying fastest.
Array from_column_major(const Array& stored);

}  // namespace antiphase::io
