#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>

#include "report/findings.hpp"
#include "report/tables.hpp"

namespace antiphase::cli {
namespace {

std::atomic<int> stop_signal = 0;

// `timeout` and job schedulers send one signal twice in a moment; that is no second Ctrl-C.
void request_stop(int number) {
  static std::atomic<time_t> first_at = 0;
  const time_t now = time(nullptr);
  if (stop_signal.exchange(number) == 0) {
    first_at = now;
  } else if (first_at != 0 && now > first_at + 1) {
    _exit(128 + number);
  }
}

}  // namespace

void show_progress(const std::string& line) {
  if (isatty(STDERR_FILENO) != 0) std::fputs(("\r\033[K" + line).c_str(), stderr);
}

void print_opening(const std::vector<Case>& cases) {
  fmt::print("{}", report::inputs_table(cases).text());
  for (const std::string& note : report::notes(cases)) fmt::println("  {}", note);
  if (cases.size() == 1) fmt::println("Filter\n  {}", report::describe_filter(cases[0]));
  std::fflush(stdout);
}

void print_result(const StudyResult& result, const io::Path& folder) {
  show_progress("");
  fmt::println("\n{}", report::results_table(result, result.detail ? 12 : 40).text());
  for (const std::string& line : report::findings(result)) fmt::println("{}", line);
  if (result.detail && result.cases[0].setup->filter.tracking)
    fmt::println("Listen to: {}", (folder / "cleaned.wav").string());
  fmt::println("Results: {}", (folder / "report.html").string());
  std::fflush(stdout);
  if (result.diverged()) fmt::println(stderr, "antiphase: {}", report::divergence_message(result));
}

TerminalWriter::TerminalWriter(const report::ResultFolder& folder, const Case& first)
    : ResultWriter(folder, first) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, request_stop);
}

void TerminalWriter::progress(double fraction, double reduction_db) {
  if (clock_.seconds() < next_draw_) return;
  next_draw_ = clock_.seconds() + 0.05;
  constexpr int kWidth = 30;
  const auto filled = static_cast<int>(std::lround(std::min(fraction, 1.0) * kWidth));
  show_progress(fmt::format("[{:#<{}}{:<{}}] {:3.0f}%  reduction {:.1f} dB", "", filled, "",
                            kWidth - filled, 100 * fraction, reduction_db));
}

int TerminalWriter::caught_signal() { return stop_signal; }

}  // namespace antiphase::cli
