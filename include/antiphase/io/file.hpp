#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "antiphase/core/types.hpp"

namespace antiphase::io {

using Path = std::filesystem::path;

/// Refuses a file that is missing, unreadable, empty or a folder.
void require_file(const Path& path);
std::string read_file(const Path& path);

/// Writes a file in parts. Any failure, such as a full disk, is refused with its cause.
class FileWriter {
 public:
  explicit FileWriter(Path path);
  void write(std::string_view bytes);
  void close();

 private:
  void check() const;

  Path path_;
  std::ofstream stream_;
};

void write_file(const Path& path, std::string_view bytes);

/// The number of values in an array of this shape. Refuses an empty one, and one past the limit.
Index checked_size(const std::string& name, const std::vector<Index>& shape);
/// Reorders values that were stored with the first axis varying fastest.
Array from_column_major(const Array& stored);

}  // namespace antiphase::io
