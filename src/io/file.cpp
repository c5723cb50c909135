#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"

namespace antiphase::io {
namespace {

std::string last_failure() { return std::generic_category().message(errno); }

[[noreturn]] void refuse_unwritten(const Path& path, const std::string& cause) {
  refuse("Cannot write {}: {}. Choose another place with --out.", path.string(), cause);
}

}  // namespace

void require_file(const Path& path) {
  // This comes first, since opening a pipe waits until another program writes to it.
  if (std::error_code missing; exists(path, missing) && !is_regular_file(path))
    refuse("{} is a folder, a pipe or a device. Name a file.", path.string());
  if (!std::ifstream(path)) {
    refuse("Cannot open {}: {}. Check the name and the folder.", path.string(), last_failure());
  }
  if (file_size(path) == 0) refuse("{} is empty. Save or copy it again.", path.string());
}

std::string read_file(const Path& path, Index most_bytes) {
  require_file(path);
  const auto size = static_cast<Index>(file_size(path));
  if (size > most_bytes) {
    refuse("{} has {} bytes, too many to read whole. Save it as audio, which is streamed.",
           path.string(), size);
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) {
    refuse("Cannot read {}: {}.", path.string(), last_failure());
  }
  return bytes;
}

std::string read_start(const Path& path) {
  require_file(path);
  std::string start(4096, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

void sync_to_disk(const Path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // A file system that cannot sync a folder answers EINVAL.
  const bool synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
  const std::string cause = last_failure();
  if (file >= 0) close(file);
  if (!synced) refuse_unwritten(path, cause);
}

FileWriter::FileWriter(Path path, bool append)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), append ? "ab" : "wb"), std::fclose) {
  check(file_ != nullptr);
}

void FileWriter::write(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void FileWriter::sync() {
  check(std::fflush(file_.get()) == 0 && fdatasync(fileno(file_.get())) == 0);
}

void FileWriter::close() { check(std::fclose(file_.release()) == 0); }

void FileWriter::check(bool succeeded) const {
  if (!succeeded) refuse_unwritten(path_, last_failure());
}

void write_file(const Path& path, std::string_view bytes) {
  FileWriter file(path);
  file.write(bytes);
  file.close();
}

bool write_atomically(const Path& path, std::string_view bytes, bool replace) {
  // Shards on other machines may write beside this one, so a process number is not unique.
  const Path draft = fmt::format("{}.{:x}.part", path.string(), std::random_device()());
  FileWriter file(draft);
  file.write(bytes);
  file.sync();
  file.close();
  // Only a hard link refuses to replace. A file system that has none must do without that.
  const bool linked = !replace && link(draft.c_str(), path.c_str()) == 0;
  if (!linked && (replace || !exists(path))) {
    rename(draft, path);
    sync_to_disk(absolute(path).parent_path());
    return true;
  }
  remove(draft);
  return linked;
}

Index checked_size(const std::string& name, const std::vector<Index>& shape) {
  Index size = 1;
  for (const Index length : shape) {
    if (length == 0) refuse("{} holds no values. Save it again with data in it.", name);
    if (length < 0 || length > limits::kArrayValues / size) {
      refuse("{} claims the shape {}, past the limit of {} values. Save long signals as audio.",
             name, fmt::join(shape, "x"), limits::kArrayValues);
    }
    size *= length;
  }
  return size;
}

Array from_column_major(const Array& stored) {
  Array array{stored.shape, std::vector<double>(stored.values.size())};
  // The first axis is contiguous in `stored`, and has the longest stride in `array`.
  const Index length = stored.shape.empty() ? 1 : stored.shape[0],
              stride = std::ssize(stored.values) / std::max<Index>(length, 1);
  for (Index line = 0; line < stride; ++line) {
    Index to = 0, rest = line;
    for (size_t axis = 1; axis < stored.shape.size(); rest /= stored.shape[axis++])
      to = to * stored.shape[axis] + rest % stored.shape[axis];
    for (Index i = 0; i < length; ++i)
      array.values[to + i * stride] = stored.values[line * length + i];
  }
  return array;
}

}  // namespace antiphase::io
