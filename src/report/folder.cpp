#include "report/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include <ranges>
#include <regex>

#include "antiphase/core/error.hpp"
#include "io/input.hpp"

namespace antiphase::report {
namespace {

namespace fs = std::filesystem;

io::Path staging_of(const Checkpoint& checkpoint) { return checkpoint.folder() / "staged"; }

// Makes the folder, and says whether it is new.
io::Path claim(const io::Path& wanted, const std::string& job, bool& created) {
  io::Path folder = wanted;
  try {
    for (int number = 1; wanted.empty() && !created; ++number) {
      folder = fs::path("results") / fmt::format("{}-{:03}", job, number);
      created = fs::create_directories(folder);
    }
    created = fs::create_directories(folder) || created;
    if (access(folder.c_str(), W_OK | X_OK) != 0)
      throw fs::filesystem_error("", {errno, std::generic_category()});
  } catch (const fs::filesystem_error& error) {
    refuse("Cannot write into {}: {}. Choose another --out.", folder.string(),
           error.code().message());
  }
  return folder;
}

}  // namespace

ResultFolder::ResultFolder(const io::Path& folder, const std::string& job, bool shared,
                           const char* names)
    : folder_(claim(folder, job, created_)),
      checkpoint_(folder_ / "checkpoint"),
      names_(names),
      lock_(open(folder_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (flock(lock_, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    refuse("Another run is working in {}. Wait for it, or choose another --out.", folder_.string());
  }
}

ResultFolder::~ResultFolder() {
  std::error_code ignored;
  if (created_) fs::remove(folder_, ignored);  // only if it is still empty
  close(lock_);
}

// summary.json comes first: it is what marks a result as whole.
std::vector<std::string> ResultFolder::result_files(const io::Path& folder) const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::regex_match(entry.path().filename().string(), names_))
      names.push_back(entry.path().filename());
  }
  std::ranges::partition(names, [](const std::string& name) { return name == "summary.json"; });
  return names;
}

void ResultFolder::refuse_earlier_result(bool overwrite) const {
  const std::vector<std::string> earlier = result_files(folder_);
  if (earlier.empty()) return;
  if (earlier[0] != "summary.json" && !checkpoint_.exists()) {
    refuse("{} holds a file that a result would replace: {}. Move it, or choose another --out.",
           folder_.string(), earlier[0]);
  }
  if (!overwrite)
    refuse("{} already holds a result. Choose another --out, or add --overwrite.",
           folder_.string());
}

void ResultFolder::refuse_replacing(const std::set<std::string>& inputs) const {
  for (const std::string& name : result_files(folder_)) {
    for (const std::string& input : inputs) {
      if (std::error_code missing;
          equivalent(io::InputName::parse(input).file, folder_ / name, missing))
        refuse("The result would replace its own input {}. Choose another --out.", input);
    }
  }
}

io::Path ResultFolder::stage(const std::string& name) const {
  if (!std::regex_match(name, names_))
    throw std::logic_error(name + " is not listed as a result file");
  const io::Path staging = staging_of(checkpoint_);
  fs::create_directories(staging);
  return staging / name;
}

// Nothing is deleted until what replaces it is on the disk, so a power cut cannot lose both.
void ResultFolder::commit() const {
  const io::Path staging = staging_of(checkpoint_);
  const std::vector<std::string> staged = result_files(staging);
  for (const std::string& name : staged) io::sync_to_disk(staging / name);
  io::sync_to_disk(staging);
  for (const std::string& name : result_files(folder_)) fs::remove(folder_ / name);
  for (const std::string& name : std::views::reverse(staged))
    fs::rename(staging / name, folder_ / name);
  io::sync_to_disk(folder_);
  checkpoint_.remove();
}

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos) return text;
  return "'" + std::regex_replace(text, std::regex("'"), "'\\''") + "'";
}

}  // namespace antiphase::report
