#include "report/settling.hpp"

#include <algorithm>

#include "report/summary.hpp"

namespace antiphase::report {
namespace {

using Curve = std::span<const Energies>;

constexpr double kSettledDb = 3, kLearntDb = 1;
// A fall counts as a change if the residual also rises. In a pause of the far end it does not.
constexpr double kSharpFallDb = 10, kResidualRiseDb = 6;

Energies sum_of(Curve curve) {
  Energies sums;
  for (const Energies& point : curve) sums += point;
  return sums;
}

// The level over the last quarter. If an earlier quarter is clearly higher, the curve had settled
// there and something has lowered it since.
double settled_db(Curve curve) {
  const Index quarter = ceil_div(std::ssize(curve), 4);
  const double last = sum_of(curve.last(quarter)).erle_db();
  double best = last;
  for (Index first = 0; first + quarter <= std::ssize(curve); ++first)
    best = std::max(best, sum_of(curve.subspan(first, quarter)).erle_db());
  return best > last + kSettledDb ? best : last;
}

Index points_to_reach(double level_db, Curve curve, Index width) {
  Index first = 0;
  while (first + width < std::ssize(curve) &&
         sum_of(curve.subspan(first, width)).erle_db() < level_db - kSettledDb)
    ++first;
  return first;
}

// The point at which the curve falls most sharply below the tenth of the run before it.
std::optional<Index> sharp_fall(Curve curve, Index width) {
  const Index memory = ceil_div(std::ssize(curve), 10);
  std::optional<Index> found;
  double sharpest = kSharpFallDb;
  for (Index point = memory; point + memory <= std::ssize(curve); ++point) {
    const Energies before = sum_of(curve.subspan(point - memory, memory)),
                   after = sum_of(curve.subspan(point, width));
    const double fall = before.erle_db() - std::max(after.erle_db(), 0.0);
    if (fall <= sharpest || decibels(after.mse(), before.mse()) < kResidualRiseDb) continue;
    // The fall must begin at this point, and must last.
    const double lasting = sum_of(curve.subspan(point, memory)).erle_db();
    if (curve[point].erle_db() > before.erle_db() - kSettledDb ||
        lasting > before.erle_db() - kSharpFallDb)
      continue;
    sharpest = fall;
    found = point;
  }
  return found;
}

bool plans_a_change(const Experiment& experiment) {
  return !(experiment.primary_after.empty() && experiment.secondary_after.empty() &&
           experiment.reference_after.empty() && experiment.noise_after.empty());
}

}  // namespace

Settling Settling::of(const Case& one, const Outcome& outcome) {
  const Curve curve = outcome.curve;
  const Scene& scene = one.setup->scene;
  const Index width = ceil_div(std::ssize(curve), 50);  // one point of one trial is too noisy
  const Index point = outcome.layout.point;
  const bool sound = outcome.stable_trials() > 0, planned = plans_a_change(one.experiment);

  std::optional<Index> change_frame;
  if (sound && planned) {
    if (scene.change_at / point + 1 < std::ssize(curve)) change_frame = scene.change_at;
  } else if (sound && (scene.has_clean || one.job->cancels_everything)) {
    // Without the clean signal, every word of the near talker would look like a change.
    if (const auto fall = sharp_fall(curve, width)) change_frame = *fall * point;
  }

  const Curve before = change_frame ? curve.first(*change_frame / point) : curve;
  const double level = settled_db(before);
  Settling settling{seconds_of(one, points_to_reach(level, before, width) * point),
                    sound && level > kLearntDb};
  if (!change_frame) return settling;

  // A change can take a path's delay to be heard, so the recovery starts from the worst point
  // nearby.
  const Curve after = curve.subspan(before.size());
  const Curve nearby = after.first(std::min(2 * width, std::ssize(after)));
  const Index worst = std::ranges::min_element(nearby, {}, &Energies::erle_db) - nearby.begin();
  Change& change = settling.change.emplace();
  change = {seconds_of(one, *change_frame), planned,
            sum_of(after.last(ceil_div(std::ssize(after), 4))).erle_db()};
  if (change.level_db <= kLearntDb) return settling;
  const Index points = points_to_reach(change.level_db, after.subspan(worst), width);
  const Index recovered = (std::ssize(before) + worst + points) * point;
  change.recovery_seconds = points == 0 ? 0 : seconds_of(one, recovered - *change_frame);
  return settling;
}

}  // namespace antiphase::report
