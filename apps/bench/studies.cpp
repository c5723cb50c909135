#include <fmt/format.h>

#include <array>

#include "antiphase/core/stopwatch.hpp"
#include "antiphase/experiment/study.hpp"
#include "bench.hpp"

namespace antiphase::bench {
namespace {

using Settings = std::vector<std::pair<std::string, std::vector<std::string>>>;

// The time for each sample of one run: of the whole study with its signals and measurements, or of
// the closed loop alone.
Timed study(const std::string& job, const Settings& settings, bool whole = true) {
  Plan plan{job, {}, {}};
  for (const auto& [name, values] : settings) plan.override_with({{&find_setting(name), values}});
  return [plan, whole] {
    Observer silent;
    const Stopwatch stopwatch;
    const Result result = Study(Study::plan(prepare(plan.expand())), silent).run();
    return (whole ? stopwatch.seconds() : result.seconds) /
           static_cast<double>(result.outcomes[0].scores[0].frames);
  };
}

}  // namespace

void add_components(Suite& suite) {
  const auto add = [&](const std::string& name, const std::string& job, const std::string& seconds,
                       Settings settings) {
    settings.insert(
        settings.begin(),
        {{"rate", {"16000"}}, {"seconds", {seconds}}, {"step", {"1e-6"}}, {"threads", {"1"}}});
    suite.entries.push_back({name, study(job, settings, false)});
    return name;
  };
  for (const auto& [algorithm, taps, seconds] :
       std::vector<std::array<std::string, 3>>{{"nlms", "16", "8"},
                                               {"nlms", "4096", "8"},
                                               {"vss-lms", "16", "8"},
                                               {"gass-lms", "16", "8"},
                                               {"rls", "16", "8"},
                                               {"rls", "512", "0.1"}}) {
    const auto on = [&, &algorithm = algorithm, &taps = taps](const std::string& engine,
                                                              const std::string& length) {
      return add(fmt::format("{} {} N{}", engine, algorithm, taps), "cancel", length,
                 {{"algorithm", {algorithm}}, {"taps", {taps}}, {"engine", {engine}}});
    };
    suite.ratios.push_back({on("kernel", seconds), on("autograd", "0.03")});
  }
  suite.ratios.push_back({add("autograd anfis N16", "cancel", "0.03", {{"algorithm", {"anfis"}}}),
                          "autograd rls N16"});
  const auto kalman = [&](const std::string& form) {
    return add("kalman N4096, " + form, "cancel", "1",
               {{"optimizer", {"kalman:covariance=" + form}}, {"taps", {"4096"}}});
  };
  suite.ratios.push_back({kalman("diagonal"), kalman("full")});

  const auto with = [&](const std::string& setting, const std::string& value) {
    return add("autograd 4x4x4, " + value, "anc", "0.1",
               {{"algorithm", {"lms"}}, {"engine", {"autograd"}}, {setting, {value}}});
  };
  const std::string plain = with("optimizer", "sgd");
  for (const auto& [setting, value] : {std::pair{"optimizer", "adam"},
                                       {"loss", "huber"},
                                       {"loss", "sum(abs(e)^1.5)"},
                                       {"regularizer", "l1"}}) {
    suite.ratios.push_back({with(setting, value), plain});
  }
}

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
