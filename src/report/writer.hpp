#pragma once

#include <optional>

#include "antiphase/experiment/study.hpp"
#include "io/spool.hpp"
#include "report/folder.hpp"

namespace antiphase::report {

/// Keeps the error in the folder's checkpoint as it streams, and writes the result files at the
/// end.
class ResultWriter : public Observer {
 public:
  ResultWriter(const ResultFolder& folder, const Case& first);

  void begin_errors(Index frames) override { spool_writer_.emplace(spool_, frames); }
  void errors(const Signal& chunk) override { spool_writer_->write(chunk); }
  void secure_errors() override { spool_writer_->secure(); }
  void finish(const Result& result);

 private:
  void write_errors(const Case& one, Index frames) const;

  const ResultFolder& folder_;
  io::Spool spool_;
  std::optional<io::SpoolWriter> spool_writer_;
};

}  // namespace antiphase::report
