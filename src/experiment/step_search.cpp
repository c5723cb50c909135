#include "antiphase/experiment/step_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "antiphase/experiment/registry.hpp"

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

Setup gradient_descent_twin(const Setup& setup, Index loudest) {
  const Scene& scene = setup.scene;
  const Index frames = std::min(
      scene.frames, std::max<Index>(kPilotFrames, std::llround(10 * std::min(scene.rate, 48e3))));
  const Index start = std::clamp<Index>(loudest - frames / 2, 0, scene.frames - frames);
  Setup twin{excerpt(scene, start, frames, pilot_trials(scene)), setup.filter, {}};
  twin.filter.model = registry::find(registry::models(), "model", "fir");
  twin.filter.loss = registry::find(registry::losses(), "loss", "squared");
  twin.filter.optimizer = registry::find(registry::optimizers(), "optimizer", "sgd");
  twin.filter.schedule.reset();
  twin.filter.clip.reset();
  twin.filter.initial_taps.reset();
  std::erase_if(twin.filter.regularizers,
                [](const auto& regularizer) { return regularizer.name() != "l2"; });
  return twin;
}

class Ladder {
 public:
  struct Rung {
    /// The mean reduction in dB of the run's tenths: it rewards both a fast start and a low floor.
    double score = 0;
    /// The RMS error that goes with that reduction.
    double error = 0;
  };

  // The top is 2 / trace(R), where even a loop without delay turns unstable.
  explicit Ladder(const Setup& twin)
      : twin_(twin),
        top_(2 / (static_cast<double>(twin.filter.mics()) *
                  (twin.filter.eps ? normalized_trace() : twin.filter.levels.normalizer))) {}

  double step(Index rung) const { return top_ * std::exp2(-0.5 * static_cast<double>(rung)); }

  const Rung& at(Index rung) {
    if (!tried_.contains(rung)) tried_[rung] = rung < 1 ? Rung{kDiverged} : run(step(rung));
    return tried_[rung];
  }
  double score(Index rung) { return at(rung).score; }

  /// The largest step so far that gave at least half the reduction of `best`, in decibels.
  double boldest(Index best) {
    const double least = std::min(score(best), score(best) / 2);
    return step(std::ranges::find_if(tried_, [&](const auto& tried) {
                  return tried.second.score >= least;
                })->first);
  }

 private:
  double normalized_trace() const {
    const double normalizer = twin_.filter.levels.normalizer;
    return normalizer / (normalizer + *twin_.filter.eps);
  }

  Rung run(double step) const {
    constexpr Index kParts = 10;
    std::vector<Energies> parts(kParts);
    for (Index trial = 0; trial < pilot_trials(twin_.scene); ++trial) {
      Simulation simulation(twin_, {{trial, step}});
      while (!simulation.done()) simulation.advance();
      if (simulation.track(0).diverged) return {kDiverged};
      const auto& curve = simulation.track(0).meter.curve;
      for (Index i = 0; i < std::ssize(curve); ++i)
        parts[i * kParts / std::ssize(curve)] += curve[i];
    }
    Rung rung;
    for (const Energies& part : parts) rung.score += part.reduction_db() / kParts;
    rung.error = twin_.filter.levels.disturbance * std::pow(10, -rung.score / 20);
    return rung;
  }

  const Setup& twin_;
  double top_;
  std::map<Index, Rung> tried_;
};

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
  Ladder ladder(twin);
  const Index best = best_rung(ladder);
  // A weight's gradient is Σₘ eₘ·x′ₘ over a block, and x′² averages the normaliser over J·K·N.
  const auto terms = static_cast<double>(filter.mics() * filter.block);
  const auto weights = static_cast<double>(filter.references * filter.sources() * filter.taps);
  double gradient = ladder.at(best).error * std::sqrt(terms * filter.levels.normalizer / weights);
  if (filter.eps) gradient /= *filter.eps + filter.levels.normalizer;
  return {ladder.step(best), gradient, std::max(ladder.step(best), ladder.boldest(best) / 2),
          static_cast<double>(twin.scene.frames) / static_cast<double>(filter.block),
          ladder.at(best).error};
}

// Another loss is taken for a squared one with its steepest slope between the start and the end.
double default_step(const Setup& setup, StepHints hints) {
  if (const FilterSpec& filter = setup.filter; filter.loss.name() != "squared") {
    const double at_end = loss_slope(filter, hints.error);
    const double steepest = std::max(at_end, loss_slope(filter, filter.levels.disturbance));
    if (steepest > 0 && std::isfinite(steepest)) {
      hints.step /= steepest;
      hints.boldest /= steepest;
      hints.gradient *= at_end;
    }
  }
  const auto& optimizer = setup.filter.optimizer;
  return two_digits(optimizer.type->default_step(optimizer.options, hints));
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
