#include "study/batches.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "processors/format_1.hpp"
#include "setup/backend_choice.hpp"
#include "simulation/sizing.hpp"

namespace antiphase {
namespace {

// The kernel gains nothing from a batch but fewer batches. Autograd spreads each operation's fixed
// cost over its batch, as far as memory allows.
Index batch_size(const Case& one) {
  constexpr double kBatchBytes = 1e9;
  const Setup& setup = *one.setup;
  if (setup.filter.modelling) return 1;
  if (setup.backend.device == "cuda")
    return gpu_batch_size(setup, setup.backend.cuda_kernel && !one.compares_engines());
  const bool kernel = setup.backend.engine == Engine::kKernel;
  // Compiled trials share one recording of the step, which takes as long as thousands of frames.
  const Index frames_in_batch = kernel ? 50'000 : 200'000;
  const Index wanted =
      setup.backend.is_eager()
          ? 256
          : std::clamp<Index>(frames_in_batch / setup.scene.frames, 1, kernel ? 32 : 128);
  const auto affordable = static_cast<Index>(kBatchBytes / run_bytes(setup, kernel));
  return std::clamp<Index>(affordable, 1, wanted);
}

bool shares_steps(const Setup& setup) {
  return (setup.backend.is_eager() || setup.backend.cuda_kernel) && batches_steps(setup.filter);
}

SimulationState state_of(const Simulation& simulation) {
  return {simulation.progress(), simulation.loop().save()};
}

}  // namespace

std::vector<Batch> plan_batches(const std::vector<Case>& cases) {
  std::vector<Index> all(cases.size());
  std::iota(all.begin(), all.end(), 0);
  return plan_batches(cases, all);
}

std::vector<Batch> plan_batches(const std::vector<Case>& cases, const std::vector<Index>& indices) {
  std::vector<Batch> batches;
  // The open batch of a setup, or of a case that cannot share one. An engine takes one filter, so
  // trials that draw their own never share a batch.
  std::map<std::pair<const void*, Index>, size_t> filling;
  for (const Index index : indices) {
    const Case& one = cases[index];
    const Index size = batch_size(one);
    const void* owner = shares_steps(*one.setup) ? static_cast<const void*>(one.setup.get()) : &one;
    for (Index trial = 0; trial < one.trials(); ++trial) {
      const std::pair key(owner,
                          one.job->draws_filters(one.experiment, one.setup->filter) ? trial : 0);
      if (!filling.contains(key) || std::ssize(batches[filling[key]].runs) == size) {
        filling[key] = batches.size();
        batches.emplace_back();
      }
      batches[filling[key]].cases.push_back(index);
      batches[filling[key]].runs.push_back({trial, one.step()});
    }
  }
  return batches;
}

Outcome outcome_of(const Case& one, const Simulation& simulation, Index run, Index trial) {
  const Track& track = simulation.track(run);
  const Meter& meter = track.meter;
  Outcome outcome;
  outcome.layout = simulation.layout();
  outcome.scores = {{trial, meter.frames, track.diverged, meter.whole, meter.scored, meter.last,
                     meter.effort / static_cast<double>(std::max<Index>(meter.frames, 1))}};
  outcome.curve = meter.curve;
  outcome.segments = meter.segments;
  for (const Energies& point : meter.curve) {
    outcome.db_sums.push_back(point.erle_db());
    outcome.db_squares.push_back(point.erle_db() * point.erle_db());
  }
  if (one.inputs->clean_frames) outcome.score_until(*one.inputs->clean_frames);
  return outcome;
}

void Detail::keep_model(LearntModel model) {
  weights = std::move(model.weights);
  fuzzy_systems = std::move(model.fuzzy_systems);
  parameters = std::move(model.parameters);
  estimate = std::move(model.estimate);
  echo_timing = std::move(model.echo_timing);
  // Nothing of a model that has blown up is worth keeping, and no file may hold a NaN.
  const auto is_sound = [](const std::vector<double>& values) {
    return std::ranges::all_of(values,
                               [](double value) { return std::abs(value) < Options::kLargest; });
  };
  if (!is_sound(weights.values) || !is_sound(estimate.values) ||
      !std::ranges::all_of(parameters,
                           [&](const auto& entry) { return is_sound(entry.second.values); })) {
    *this = {sketch, {}, {}, {}, {}};
  }
}

BatchRunner::BatchRunner(const std::vector<Case>& cases, const Batch& batch, bool detailed)
    : cases_(cases),
      batch_(batch),
      setup_(setup_of_trial(cases[batch.cases[0]], batch.runs[0].trial)),
      detailed_(detailed),
      main_(setup_, batch.runs) {
  if (!cases[batch.cases[0]].compares_engines() || batch.runs[0].trial != 0) return;
  shadow_setup_ = setup_;
  shadow_setup_.backend.engine = Engine::kAutograd;
  shadow_setup_.filter.chunk_length = main_.loop().pace().chunk;
  shadow_.emplace(shadow_setup_, batch.runs);
}

void BatchRunner::advance() {
  main_.advance();
  if (shadow_) follow_with_autograd();
  if (detailed_ && main_.measured(0) > 0)
    sketch_.add(setup_.scene, main_.chunk(0), main_.response(0), main_.measured(0));
}

void BatchRunner::follow_with_autograd() {
  if (shadow_->done()) return;
  shadow_->advance();
  const Index values = std::min(main_.measured(0), shadow_->measured(0)) * setup_.scene.mics();
  for (Index i = 0; i < values; ++i) {
    const double expected = shadow_->response(0).error.values[i];
    largest_difference_ =
        std::max(largest_difference_, std::abs(main_.response(0).error.values[i] - expected));
    largest_error_ = std::max(largest_error_, std::abs(expected));
  }
}

// Beside autograd the kernel's next exact point is far off, so a comparison resumes to rounding.
bool BatchRunner::can_save() const { return main_.can_save() || shadow_; }

BatchState BatchRunner::state() const {
  return {state_of(main_), shadow_ ? std::optional(state_of(*shadow_)) : std::nullopt,
          largest_difference_, largest_error_, sketch_};
}

void BatchRunner::resume(const BatchState& state) {
  const auto resume = [](Simulation& simulation, const Setup& setup, const SimulationState& saved) {
    simulation.resume(saved.progress, from_format_1(saved.snapshot, setup.task(),
                                                    simulation.steps(), saved.progress.position));
  };
  resume(main_, setup_, state.main);
  if (shadow_) resume(*shadow_, shadow_setup_, state.shadow.value());
  largest_difference_ = state.largest_difference;
  largest_error_ = state.largest_error;
  sketch_ = state.sketch;
}

BatchResult BatchRunner::result() const {
  BatchResult result;
  auto& outcomes = result.outcomes;
  const double seconds = main_.progress().seconds;
  for (Index run = 0; run < std::ssize(batch_.runs); ++run) {
    if (outcomes.empty() || outcomes.back().first != batch_.cases[run])
      outcomes.emplace_back(batch_.cases[run], Outcome());
    Outcome& outcome = outcomes.back().second;
    outcome.add(outcome_of(cases_[batch_.cases[run]], main_, run, batch_.runs[run].trial));
    outcome.seconds += seconds / static_cast<double>(batch_.runs.size());
  }
  if (shadow_) {
    outcomes[0].second.engines = {largest_error_ > 0 ? largest_difference_ / largest_error_ : 0,
                                  seconds, shadow_->progress().seconds};
  }
  if (detailed_) {
    result.detail = Detail{sketch_, {}, {}, {}, {}};
    result.detail->keep_model(main_.loop().model(0));
  }
  return result;
}

}  // namespace antiphase
