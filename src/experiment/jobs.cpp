#include "antiphase/experiment/jobs.hpp"

#include "antiphase/sim/sizing.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase {
namespace {

// The kernel gains nothing from a batch but fewer jobs. Autograd spreads each operation's fixed
// cost over its batch, as far as memory allows.
Index batch_size(const Setup& setup) {
  constexpr double kBatchBytes = 1e9;
  const bool kernel = setup.backend.kernel;
  const Index wanted = kernel ? std::clamp<Index>(50'000 / setup.scene.frames, 1, 32) : 256;
  const auto affordable = static_cast<Index>(kBatchBytes / run_bytes(setup, kernel));
  return std::clamp<Index>(affordable, 1, wanted);
}

// Follows the kernel with autograd, chunk by chunk.
class Shadow {
 public:
  Shadow(Setup setup, const std::vector<Run>& runs)
      : setup_(on_autograd(std::move(setup))), autograd_(setup_, runs) {}

  void follow(const Simulation& kernel) {
    autograd_.advance();
    const Simulation::Track& ours = kernel.track(0);
    const Simulation::Track& theirs = autograd_.track(0);
    const Index values = std::min(ours.sound, theirs.sound) * ours.response.error.channels;
    for (Index i = 0; i < values; ++i) {
      const double expected = theirs.response.error.values[i];
      difference_ = std::max(difference_, std::abs(ours.response.error.values[i] - expected));
      peak_ = std::max(peak_, std::abs(expected));
    }
  }

  EngineComparison result(const Simulation& kernel) const {
    return {peak_ > 0 ? difference_ / peak_ : 0, kernel.seconds(), autograd_.seconds()};
  }

 private:
  static Setup on_autograd(Setup setup) {
    setup.backend.kernel = false;
    return setup;
  }

  Setup setup_;
  Simulation autograd_;
  double difference_ = 0, peak_ = 0;
};

}  // namespace

std::vector<Job> plan_jobs(const std::vector<Case>& cases) {
  std::vector<Job> jobs;
  for (Index index = 0; index < std::ssize(cases); ++index) {
    const Case& one = cases[index];
    const Index batch = batch_size(*one.setup);
    for (Index trial = 0; trial < one.trials(); ++trial) {
      if (trial % batch == 0) jobs.emplace_back();
      jobs.back().cases.push_back(index);
      jobs.back().runs.push_back({trial, one.step()});
    }
  }
  return jobs;
}

JobResult run_job(const std::vector<Case>& cases, const Job& job,
                  const std::function<void(const Simulation&)>& after_chunk) {
  const Case& first = cases[job.cases[0]];
  Simulation simulation(*first.setup, job.runs);
  std::optional<Shadow> shadow;
  if (first.compares_engines() && job.runs[0].trial == 0) shadow.emplace(*first.setup, job.runs);
  while (!simulation.done()) {
    simulation.advance();
    if (shadow) shadow->follow(simulation);
    after_chunk(simulation);
  }

  JobResult result;
  for (Index run = 0; run < std::ssize(job.runs); ++run) {
    if (result.empty() || result.back().first != job.cases[run])
      result.emplace_back(job.cases[run], Outcome());
    Outcome& outcome = result.back().second;
    outcome.add(Outcome::of(simulation, run, job.runs[run].trial));
    outcome.seconds += simulation.seconds() / static_cast<double>(job.runs.size());
  }
  if (shadow) result[0].second.engines = shadow->result(simulation);
  return result;
}

}  // namespace antiphase
