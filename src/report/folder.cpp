#include "antiphase/report/folder.hpp"

#include <unistd.h>

#include <algorithm>

#include <ranges>
#include <regex>

#include "antiphase/core/error.hpp"

namespace antiphase::report {
namespace {

namespace fs = std::filesystem;

// Every file that a result can have. Nothing else in the folder is ever touched.
bool is_result_file(const std::string& name) {
  static const std::regex names(
      R"(summary\.json|error\.(wav|csv)|weights\.npy|model\.fis|(curve|results)\.csv|report\.html|)"
      R"(experiment\.toml|(waveform|learning-curve|per-second|spectra|weights|snr|mse|memberships)(-\d)?\.svg)");
  return std::regex_match(name, names);
}

// summary.json comes first: it is what marks a result as whole.
std::vector<std::string> result_files(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_result_file(entry.path().filename())) names.push_back(entry.path().filename());
  }
  std::ranges::partition(names, [](const std::string& name) { return name == "summary.json"; });
  return names;
}

}  // namespace

ResultFolder::ResultFolder(const io::Path& folder, const std::string& job, bool overwrite)
    : folder_(folder) {
  try {
    if (folder.empty()) {
      for (int number = 1; !created_; ++number) {
        folder_ = fs::path("results") / fmt::format("{}-{:03}", job, number);
        created_ = fs::create_directories(folder_);
      }
    } else {
      created_ = fs::create_directories(folder_);
    }
    if (const auto earlier = result_files(folder_); !overwrite && !earlier.empty()) {
      refuse("{} already holds a result ({}). Choose another --out, or add --overwrite.",
             folder_.string(), earlier[0]);
    }
    staging_ = folder_ / fmt::format(".unfinished-{}", getpid());
    fs::create_directory(staging_);
  } catch (const fs::filesystem_error& error) {
    refuse("Cannot write into {}: {}. Choose another --out.", folder_.string(),
           error.code().message());
  }
}

ResultFolder::~ResultFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  if (created_) fs::remove(folder_, ignored);  // only if it is still empty
}

io::Path ResultFolder::stage(const std::string& name) const {
  if (!is_result_file(name)) throw std::logic_error(name + " is not listed as a result file");
  return staging_ / name;
}

void ResultFolder::commit() const {
  for (const std::string& name : result_files(folder_)) fs::remove(folder_ / name);
  const std::vector<std::string> staged = result_files(staging_);
  for (const std::string& name : std::views::reverse(staged))
    fs::rename(staging_ / name, folder_ / name);
}

}  // namespace antiphase::report
