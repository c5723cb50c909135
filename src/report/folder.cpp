#include "antiphase/report/folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "antiphase/core/error.hpp"

namespace antiphase::report {
namespace {

namespace fs = std::filesystem;

// Every file that a result can have. Nothing else in the folder is ever touched.
constexpr std::array kResultFiles{
    "summary.json",   "error.wav",   "error.csv",       "weights.npy",  "curve.csv",
    "results.csv",    "report.html", "experiment.toml", "waveform.svg", "learning-curve.svg",
    "per-second.svg", "spectra.svg", "weights.svg"};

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
    for (const char* name : kResultFiles) {
      if (overwrite || !fs::exists(folder_ / name)) continue;
      refuse("{} already holds a result ({}). Choose another --out, or add --overwrite.",
             folder_.string(), name);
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
  if (std::ranges::count(kResultFiles, name) == 0)
    throw std::logic_error(name + " is not in kResultFiles");
  return staging_ / name;
}

void ResultFolder::commit() const {
  for (const char* name : kResultFiles) fs::remove(folder_ / name);
  for (const char* name : std::views::reverse(kResultFiles)) {
    if (fs::exists(staging_ / name)) fs::rename(staging_ / name, folder_ / name);
  }
}

}  // namespace antiphase::report
