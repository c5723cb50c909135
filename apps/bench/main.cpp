// Times each entry, on one core unless it says otherwise, in shuffled repetitions, and prints
// ratios of the best times.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bench.hpp"
#include "report/table.hpp"
#include "simd/simd.hpp"
#include "simulation/operation_threads.hpp"

namespace antiphase::bench {
namespace {

struct BestTimes : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const double time = run.GetAdjustedRealTime();
      double& best = microseconds.try_emplace(run.run_name.function_name, time).first->second;
      best = std::min(best, time);
    }
  }

  std::map<std::string, double> microseconds;
};

report::Table ratio_table(const Suite& suite, const std::map<std::string, double>& times) {
  report::Table table{
      fmt::format("Microseconds a sample, or a process or an epoch, with the kernel on {}",
                  kernel::simd<float>().target),
      {"ours", "against", "ours", "theirs", "speed", "target", "", "check"},
      {},
      2};
  for (const auto& [ours, theirs, target, check] : suite.ratios) {
    if (!times.contains(ours) || !times.contains(theirs)) continue;
    const double speed = times.at(theirs) / times.at(ours);
    table.rows.push_back({ours, theirs, fmt::format("{:.3g}", times.at(ours)),
                          fmt::format("{:.3g}", times.at(theirs)), fmt::format("{:.3g}x", speed),
                          target > 0 ? fmt::format("{:.3g}x", target) : "",
                          speed < target ? "missed" : "", check ? check() : ""});
  }
  return table;
}

}  // namespace
}  // namespace antiphase::bench

int main(int argc, char** argv) try {
  using namespace antiphase::bench;
  std::vector<std::string> words{argv[0], "--benchmark_enable_random_interleaving=true",
                                 "--benchmark_repetitions=7"};
  words.insert(words.end(), argv + 1, argv + argc);
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  argc = static_cast<int>(arguments.size());
  benchmark::Initialize(&argc, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(argc, arguments.data())) return 2;

  const antiphase::OperationThreads threads(1);
  Suite suite;
  add_noise_control(suite);
  add_compiled_step(suite);
  add_cancellers(suite);
  add_components(suite);
  add_commands(suite);
  add_gpu(suite);
  for (const Entry& entry : suite.entries) {
    const auto measure = [&](benchmark::State& state) {
      while (state.KeepRunning()) state.SetIterationTime(entry.run());
    };
    benchmark::RegisterBenchmark(entry.name, measure)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
  BestTimes best;
  benchmark::RunSpecifiedBenchmarks(&best);
  fmt::print("{}", ratio_table(suite, best.microseconds).text());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
