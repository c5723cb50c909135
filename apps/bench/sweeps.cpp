#include "antiphase/core/stopwatch.hpp"
#include "antiphase/experiment/study.hpp"
#include "bench.hpp"

namespace antiphase::bench {
namespace {

// A whole study, with its signals and measurements, over the samples of one run.
Timed study(const std::string& job,
            const std::vector<std::pair<std::string, std::vector<std::string>>>& settings) {
  Plan plan{job, {}, {}};
  for (const auto& [name, values] : settings)
    plan.settings.push_back({&find_setting(name), values});
  return [plan] {
    Observer silent;
    const Stopwatch stopwatch;
    const Result result = Study(Study::plan(prepare(plan.expand())), silent).run();
    return stopwatch.seconds() / static_cast<double>(result.outcomes[0].layout.frames);
  };
}

}  // namespace

void add_sweeps(Suite& suite) {
  for (const std::string trials : {"1", "256"}) {
    suite.entries.push_back(
        {"autograd N16, trials " + trials, study("cancel", {{"algorithm", {"lms"}},
                                                            {"step", {"0.008"}},
                                                            {"engine", {"autograd"}},
                                                            {"threads", {"1"}},
                                                            {"trials", {trials}}})});
  }
  suite.ratios.push_back({"autograd N16, trials 256", "autograd N16, trials 1", 1.0 / 5});
  for (const std::string threads : {"1", "2"}) {
    suite.entries.push_back({"kernel sweep, cores " + threads,
                             study("anc", {{"step", {"0.001", "0.002", "0.004", "0.008"}},
                                           {"trials", {"4"}},
                                           {"seconds", {"5"}},
                                           {"threads", {threads}}})});
  }
  suite.ratios.push_back({"kernel sweep, cores 2", "kernel sweep, cores 1", 1.8});
}

}  // namespace antiphase::bench
