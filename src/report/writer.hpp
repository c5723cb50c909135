#pragma once

#include <optional>

#include "io/spool.hpp"
#include "report/folder.hpp"
#include "report/plot.hpp"
#include "study/study.hpp"

namespace antiphase::report {

/// Keeps the error in the folder's checkpoint as it streams, and writes the result files at the
/// end.
class ResultWriter : public Observer {
 public:
  ResultWriter(const ResultFolder& folder, const Case& first);

  void begin_errors(Index frames) override { spool_writer_.emplace(spool_, frames); }
  void cleaned(const Signal& chunk) override { cleaned_ = chunk; }
  void errors(const Signal& chunk) override;
  void secure_errors() override { spool_writer_->secure(); }
  /// The first `frames` errors, with those from before a resumption. Call it before `finish`.
  Stream read_errors(Index frames) const;
  void finish(const StudyResult& result);

 private:
  void write_errors(const Case& one, Index frames) const;
  /// The microphones' channels of the spool: 0 for the errors, and 1 for what the suppressor gave.
  Stream read_part(Index part) const;
  std::vector<Plot> listening_figures(const StudyResult& result) const;

  const ResultFolder& folder_;
  Index mics_;
  Signal cleaned_;
  io::Spool spool_;
  std::optional<io::SpoolWriter> spool_writer_;
};

}  // namespace antiphase::report
