#include "setup/step_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "antiphase/experiment/registry.hpp"
#include "core/text.hpp"
#include "processors/compiled.hpp"

namespace antiphase {
namespace {

constexpr Index kPilotFrames = 160'000;
constexpr Index kMostPilotTrials = 8;
constexpr double kDiverged = -std::numeric_limits<double>::infinity();
// Steps lie on a ladder that falls by √2 a rung.
constexpr Index kLowestRung = 64;
// The search gives up this much reduction, at most, for one rung of distance from instability.
constexpr double kMarginDb = 0.75;

// Short generated signals are tried several times, so that one lucky draw does not set the step.
Index pilot_trials(const Scene& scene) {
  return scene.random ? std::clamp<Index>(kPilotFrames / scene.frames, 1, kMostPilotTrials) : 1;
}

// The same filter on the kernel, over an excerpt.
Setup pilot_of(const Setup& setup, Index loudest) {
  const Scene& scene = setup.scene;
  const Index frames = std::max<Index>(kPilotFrames, std::llround(10 * std::min(scene.rate, 48e3)));
  Setup pilot{excerpt(scene, loudest, frames, pilot_trials(scene)).scene, setup.filter, {}};
  // A filter that learns its paths can try steps only on what it has learnt.
  if (const auto modelling = std::exchange(pilot.filter.modelling, nullptr)) {
    pilot.scene = pilot.scene.plain();
    pilot.scene.secondary = modelling->rehearsed_estimate;
  }
  pilot.filter.initial_taps.reset();
  return pilot;
}

Setup gradient_descent_twin(const Setup& setup, Index loudest) {
  Setup twin = pilot_of(setup, loudest);
  twin.filter.saturation.reset();
  twin.filter.model = registry::find(registry::models(), "model", "fir");
  twin.filter.loss = registry::find(registry::losses(), "loss", "squared");
  twin.filter.optimizer = registry::find(registry::optimizers(), "optimizer", "sgd");
  twin.filter.initial_parameters.clear();
  twin.filter.schedule.reset();
  twin.filter.clip.reset();

  std::erase_if(twin.filter.regularizers,
                [](const auto& regularizer) { return !regularizer.type->is_plain_square; });
  return twin;
}

class Ladder {
 public:
  Ladder(const Setup& twin, double top) : twin_(twin), top_(top) {}

  double step(Index rung) const { return top_ * std::exp2(-0.5 * static_cast<double>(rung)); }

  /// The mean reduction in dB of the run's tenths: it rewards both a fast start and a low floor.
  double score(Index rung) {
    if (!tried_.contains(rung)) tried_[rung] = rung < 1 ? kDiverged : run(step(rung));
    return tried_[rung];
  }

  /// The largest step so far that gave at least half the reduction of `best`, in decibels.
  double boldest(Index best) {
    const double least = std::min(score(best), score(best) / 2);
    return step(std::ranges::find_if(tried_, [&](const auto& tried) {
                  return tried.second >= least;
                })->first);
  }

 private:
  double run(double step) const {
    constexpr Index kParts = 10;
    std::vector<Energies> parts(kParts);
    for (Index trial = 0; trial < pilot_trials(twin_.scene); ++trial) {
      Simulation simulation(twin_, {{trial, step}});
      while (!simulation.done()) simulation.advance();
      if (simulation.track(0).diverged) return kDiverged;
      const auto& curve = simulation.track(0).meter.curve;
      for (Index i = 0; i < std::ssize(curve); ++i)
        parts[i * kParts / std::ssize(curve)] += curve[i];
    }
    double score = 0;
    for (const Energies& part : parts) score += part.reduction_db() / kParts;
    return score;
  }

  const Setup& twin_;
  double top_;
  std::map<Index, double> tried_;
};

// 2 / trace(R), where even a loop without delay turns unstable.
double unstable_step(const FilterSpec& filter) {
  const double normalizer = filter.levels.normalizer;
  return 2 / (static_cast<double>(filter.mics()) *
              (filter.eps ? normalizer / (normalizer + *filter.eps) : normalizer));
}

// Coarse to fine, from above: a run that diverges ends early and costs little.
Index best_rung(Ladder& ladder) {
  Index best = 2;
  const auto improves = [&](Index rung) { return ladder.score(rung) > ladder.score(best) + 0.01; };
  while (best < kLowestRung && (ladder.score(best) < -1 || improves(best + 4))) best += 4;
  for (const Index stride : {2, 1}) {
    if (improves(best - stride)) {
      best -= stride;
    } else if (improves(best + stride)) {
      best += stride;
    }
  }
  const bool near_edge = ladder.score(best - 1) < ladder.score(best) - kMarginDb;
  return near_edge && ladder.score(best + 1) > ladder.score(best) - kMarginDb ? best + 1 : best;
}

double two_digits(double value) { return *parse_number(fmt::format("{:.2g}", value)); }

}  // namespace

StepHints search_step(const Setup& setup, Index loudest) {
  const Setup twin = gradient_descent_twin(setup, loudest);
  const FilterSpec& filter = twin.filter;
  Ladder ladder(twin, unstable_step(filter));
  const Index best = best_rung(ladder);
  // A method whose moves do not shrink with the error must both travel fast and settle low.
  // Matching gradient descent halfway down, in decibels, is the best bargain that was found between
  // the two.
  const double share = 1.5 * std::pow(10, -std::clamp(ladder.score(best), 0.0, 40.0) / 40);
  const auto weights = static_cast<double>(filter.sizes(1).linear_weights());
  return {.step = ladder.step(best),
          .gradient = share * std::sqrt(filter.step_context(0).gradient_energy / weights),
          .boldest = std::max(ladder.step(best), ladder.boldest(best) / 2),
          .updates = static_cast<double>(twin.scene.frames) / static_cast<double>(filter.block),
          .error = share * filter.levels.disturbance};
}

// Another loss is taken for a squared one with its steepest slope on the way down.
double default_step(const Setup& setup, StepHints hints) {
  if (const FilterSpec& filter = setup.filter; !filter.loss.type->is_plain_square) {
    const double partway = relative_steepness(filter, hints.error);
    const double steepest =
        std::max(partway, relative_steepness(filter, filter.levels.disturbance));
    if (steepest > 0 && std::isfinite(steepest)) {
      hints.step /= steepest;
      hints.boldest /= steepest;
      hints.gradient *= partway;
    }
  }
  const auto& optimizer = setup.filter.optimizer;
  return two_digits(optimizer.type->default_step(optimizer.options, hints));
}

double refined_step(const Setup& setup, Index loudest, double step) {
  const FilterSpec& filter = setup.filter;
  if (!filter.optimizer.type->refines_step || !filter.model.type->is_fir || filter.schedule)
    return step;
  constexpr Index kStart = 8;
  Setup pilot = pilot_of(setup, loudest);
  const CompilePlan plan = plan_compiling(pilot.task(), 5 * pilot_trials(pilot.scene));
  if (!plan.why_eager.empty() && !plan.eager_is_faster) return step;
  pilot.backend.engine = plan.eager_is_faster ? Engine::kAutograd : Engine::kCompiled;
  Ladder ladder(pilot, step * std::exp2(0.5 * kStart));
  Index best = kStart;
  for (const Index stride : {2, -2}) {
    while (best < kLowestRung && (ladder.score(best + stride) > ladder.score(best) + 0.1 ||
                                  (stride > 0 && ladder.score(best) == kDiverged)))
      best += stride;
  }
  return two_digits(ladder.step(best));
}

std::optional<double> first_stable_step(const Setup& setup, Run run, Index frames) {
  for (Index halvings = 0; halvings < 12; ++halvings, run.step /= 2) {
    run.step = two_digits(run.step);
    Simulation simulation(setup, {run});
    while (!simulation.done() && simulation.track(0).meter.frames < frames) simulation.advance();
    if (!simulation.track(0).diverged) return run.step;
  }
  return std::nullopt;
}

}  // namespace antiphase
