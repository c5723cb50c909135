#pragma once

#include <regex>
#include <set>

#include "study/checkpoint.hpp"

namespace antiphase::report {

/// Every file that the result of a study can have, as a regular expression.
inline constexpr const char* kStudyFiles =
    R"(summary\.json|error\.(wav|csv)|cleaned\.wav|weights\.(npy|mat|pt|h)|model\.fis|filter\.[ch]|online-estimate\.mat|)"
    R"((curve|results)\.csv|report\.html|experiment\.toml|)"
    R"((waveform|learning-curve|per-second|spectra|weights|snr|mse|memberships|spectrogram|delay)(-\d)?\.svg)";

/// The folder of a result. While the study runs, it holds a checkpoint. StudyResult files are
/// staged inside that and moved up when all are whole, so a failed run leaves neither half a result
/// nor damage to an earlier one.
class ResultFolder {
 public:
  /// Refuses a folder that cannot be written. An empty `folder` takes the next free
  /// results/JOB-NNN.
  /// It also refuses one that another process is working in, unless both are `shared` shards.
  /// No file in it is ever touched but those that `names` matches.
  ResultFolder(const io::Path& folder, const std::string& job, bool shared,
               const char* names = kStudyFiles);
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  const io::Path& path() const { return folder_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }
  /// Only a result, which summary.json marks, or the wreck of one may be replaced, and only if
  /// asked.
  void refuse_earlier_result(bool overwrite) const;
  void refuse_replacing(const std::set<std::string>& inputs) const;

  /// Where to write the result file `name`.
  io::Path stage(const std::string& name) const;
  /// Replaces any earlier result with the staged files, summary.json last, and ends the checkpoint.
  void commit() const;

 private:
  std::vector<std::string> result_files(const io::Path& folder) const;

  bool created_ = false;
  io::Path folder_;
  Checkpoint checkpoint_;
  std::regex names_;
  int lock_;
};

/// The text as one word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace antiphase::report
