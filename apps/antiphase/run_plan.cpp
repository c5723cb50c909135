#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "antiphase/core/stopwatch.hpp"
#include "antiphase/report/tables.hpp"
#include "antiphase/report/writer.hpp"
#include "commands.hpp"

namespace antiphase::cli {
namespace {

// Draws a progress bar where a person can see it.
class WriterWithProgress final : public report::ResultWriter {
 public:
  using ResultWriter::ResultWriter;
  ~WriterWithProgress() override { show(""); }

  void progress(double fraction, double reduction_db) override {
    if (clock_.seconds() < next_draw_) return;
    next_draw_ = clock_.seconds() + 0.05;
    constexpr int kWidth = 30;
    const auto filled = static_cast<int>(std::lround(std::min(fraction, 1.0) * kWidth));
    show(fmt::format("[{:#<{}}{:<{}}] {:3.0f}%  reduction {:.1f} dB", "", filled, "",
                     kWidth - filled, 100 * fraction, reduction_db));
  }

  static void show(const std::string& line) {
    if (isatty(STDERR_FILENO) != 0) std::fputs(("\r\033[K" + line).c_str(), stderr);
  }

 private:
  Stopwatch clock_;
  double next_draw_ = 0;
};

void print_opening(const std::vector<Case>& cases) {
  fmt::print("{}", report::inputs_table(cases).text());
  for (const std::string& note : report::notes(cases)) fmt::println("  {}", note);
  if (cases.size() == 1) fmt::println("Filter\n  {}", report::describe_filter(cases[0]));
  std::fflush(stdout);
}

}  // namespace

int run_plan(const Plan& plan, const Output& output) {
  const report::ResultFolder folder(output.folder, plan.job, output.overwrite);
  std::vector<Case> cases = prepare(plan.expand());
  print_opening(cases);
  Result result;
  {
    WriterWithProgress writer(folder, cases[0]);
    WriterWithProgress::show(cases[0].experiment.step ? "" : "Trying steps...");
    result = run_study(std::move(cases), writer);
    writer.finish(result);
  }
  fmt::println("\n{}", report::results_table(result, result.detail ? 12 : 40).text());
  for (const std::string& line : report::findings(result)) fmt::println("{}", line);
  fmt::println("Results: {}", (folder.path() / "report.html").string());
  if (!result.diverged()) return kDone;
  std::fflush(stdout);
  fmt::println(stderr, "antiphase: {}", report::divergence_message(result));
  return kDiverged;
}

}  // namespace antiphase::cli
