#pragma once

#include <optional>

#include "io/spool.hpp"
#include "report/folder.hpp"
#include "study/study.hpp"

namespace antiphase::report {

/// Keeps the error in the folder's checkpoint as it streams, and writes the result files at the
/// end.
class ResultWriter : public Observer {
 public:
  ResultWriter(const ResultFolder& folder, const Case& first);

  void begin_errors(Index frames) override { spool_writer_.emplace(spool_, frames); }
  void errors(const Signal& chunk) override { spool_writer_->write(chunk); }
  void secure_errors() override { spool_writer_->secure(); }
  /// The first `frames` errors, with those from before a resumption. Call it before `finish`.
  Stream read_errors(Index frames) const;
  void finish(const StudyResult& result);

 private:
  void write_errors(const Case& one, Index frames) const;

  const ResultFolder& folder_;
  io::Spool spool_;
  std::optional<io::SpoolWriter> spool_writer_;
};

}  // namespace antiphase::report
