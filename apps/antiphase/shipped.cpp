#include <fmt/ranges.h>
#include <set>
#include "antiphase/core/error.hpp"
#include "commands.hpp"
#include "io/file.hpp"

namespace antiphase::cli {
namespace {

io::Path shipped_folder() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
         "share/antiphase/experiments";
}

}  // namespace

std::string shipped_experiments() {
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(shipped_folder(), missing))
    names.insert(entry.path().stem());
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string experiment_file(const std::string& name) {
  const io::Path given = name, shipped = shipped_folder() / (name + ".toml");
  if (given.has_parent_path() || given.has_extension() || is_regular_file(given)) return name;
  if (!exists(shipped))
    refuse("{} is neither a file nor a shipped experiment. Those are: {}.", name,
           shipped_experiments());
  return shipped;
}

}  // namespace antiphase::cli
