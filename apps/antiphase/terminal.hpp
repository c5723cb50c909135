#pragma once

#include "core/stopwatch.hpp"
#include "report/writer.hpp"

namespace antiphase::cli {

/// Replaces the line of progress, where a person can see it.
void show_progress(const std::string& line);

/// What was read, and the filter.
void print_opening(const std::vector<Case>& cases);
void print_result(const StudyResult& result, const io::Path& folder);

/// Adds a progress bar, and turns Ctrl-C and SIGTERM into a request to stop.
/// A second signal ends the program at once.
class TerminalWriter final : public report::ResultWriter {
 public:
  TerminalWriter(const report::ResultFolder& folder, const Case& first);

  void progress(double fraction, double reduction_db) override;
  bool wants_stop() override { return caught_signal() != 0; }
  static int caught_signal();

 private:
  Stopwatch clock_;
  double next_draw_ = 0;
};

}  // namespace antiphase::cli
