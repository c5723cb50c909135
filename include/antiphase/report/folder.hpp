#pragma once

#include "antiphase/io/file.hpp"

namespace antiphase::report {

/// The folder of a result. Files are written into a staging folder inside it and moved up when all
/// are whole, so a failed run leaves neither half a result nor damage to an earlier one.
class ResultFolder {
 public:
  /// Refuses a folder that cannot be written, or that holds a result and is not to be overwritten.
  /// An empty `folder` takes the next free results/JOB-NNN.
  ResultFolder(const io::Path& folder, const std::string& job, bool overwrite);
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  const io::Path& path() const { return folder_; }
  /// Where to write the result file `name`.
  io::Path stage(const std::string& name) const;
  /// Replaces any earlier result with the staged files. summary.json comes last.
  void commit() const;

 private:
  io::Path folder_, staging_;
  bool created_ = false;
};

}  // namespace antiphase::report
