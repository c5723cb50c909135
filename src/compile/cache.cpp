#include "compile/cache.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <mutex>
#include <optional>

#include "antiphase/core/error.hpp"
#include "compile/compiler.hpp"
#include "compile/graph.hpp"
#include "io/file.hpp"

namespace antiphase::compile {
namespace {

namespace fs = std::filesystem;

// What /proc/cpuinfo says of the first core's kind and features, on x86 and on Arm.
std::string describe_cpu() {
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    for (const char* field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "}) {
      if (line.starts_with(field)) description += line + "\n";
    }
  }
  return description;
}

// Whether only this user, and root, can change a file or a folder.
bool is_private(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<fs::path> cache_folder() {
  for (const auto& [variable, below] : {std::pair{"ANTIPHASE_CACHE", ""},
                                        {"XDG_CACHE_HOME", "antiphase"},
                                        {"HOME", ".cache/antiphase"}}) {
    const char* base = std::getenv(variable);
    if (base == nullptr || *base == 0) continue;
    const fs::path folder = fs::path(base) / below / "steps";
    std::error_code ignored;
    fs::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), S_IRWXU);
    return is_private(folder) ? std::optional(folder) : std::nullopt;
  }
  return std::nullopt;
}

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

// An entry is its whole key, the digest of the library, and the library.
std::optional<std::string> read_entry(const fs::path& file, const std::string& key) {
  if (!is_private(file)) return std::nullopt;
  const std::string entry = io::read_file(file);
  const size_t head = key.size() + digest("").size();
  if (entry.size() < head) return std::nullopt;
  std::string library = entry.substr(head);
  return entry.starts_with(key + digest(library)) ? std::optional(std::move(library))
                                                  : std::nullopt;
}

std::string find_or_build(const Compiler& compiler, const std::string& source,
                          const std::string& key) {
  const std::optional<fs::path> folder = cache_folder();
  const fs::path file = folder.value_or("") / digest(key);
  std::optional<std::string> library;
  try {
    if (folder) library = read_entry(file, key);
    if (library) return *library;
    library = compiler.build(source);
    if (!folder) return *library;
    io::write_atomically(file, key + digest(*library) + *library, true);
    chmod(file.c_str(), S_IRUSR | S_IWUSR);
  } catch (const InputError&) {
    // A cache that cannot be read or written, as on a full disk, costs only the time to compile.
    if (!library) library = compiler.build(source);
  }
  return *library;
}

// The bytes that were checked are the ones that run, and the cache may be on a disk that allows no
// programs. The descriptor stays open, because `dlopen` knows a library by this path.
void* load_from_memory(const std::string& library) {
  const int descriptor = memfd_create("antiphase-step", MFD_CLOEXEC);
  const bool written = write(descriptor, library.data(), library.size()) == std::ssize(library);
  void* handle =
      written ? dlopen(fmt::format("/proc/self/fd/{}", descriptor).c_str(), RTLD_NOW) : nullptr;
  if (handle != nullptr) return handle;
  close(descriptor);
  throw Unsupported("this machine does not let it load the compiled code");
}

}  // namespace

void* load_compiled(const std::string& source) {
  static const std::string cpu = describe_cpu();
  static std::mutex mutex;
  static std::map<std::string, void*> loaded;
  const Compiler compiler = Compiler::find();
  const std::string key = compiler.identity() + cpu + source;
  const std::scoped_lock lock(mutex);
  void*& handle = loaded[key];
  if (handle == nullptr) handle = load_from_memory(find_or_build(compiler, source, key));
  return handle;
}

}  // namespace antiphase::compile
