#include "antiphase/experiment/outcome.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase {
namespace {

template <class T>
void add_each(std::vector<T>& sums, const std::vector<T>& more) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += more[i];
}

}  // namespace

void Outcome::score_until(Index frames) {
  const Index first = ceil_div(layout.scored_from, layout.point);
  const Index end = std::min(std::max(frames / layout.point, first + 1), std::ssize(curve));
  Energies& scored = scores.at(0).scored = {};
  for (Index point = first; point < end; ++point) scored += curve[point];
}

void Outcome::add(const Outcome& more) {
  if (scores.empty() || (stable_trials() == 0 && more.stable_trials() > 0)) {
    layout = more.layout;
    curve = more.curve;
    segments = more.segments;
    db_sums = more.db_sums;
    db_squares = more.db_squares;
  } else if (more.stable_trials() > 0) {
    add_each(curve, more.curve);
    add_each(segments, more.segments);
    add_each(db_sums, more.db_sums);
    add_each(db_squares, more.db_squares);
  }
  scores.insert(scores.end(), more.scores.begin(), more.scores.end());
  seconds += more.seconds;
  if (more.engines) engines = more.engines;
}

Index Outcome::stable_trials() const { return std::ranges::count(scores, false, &Score::diverged); }

const Score* Outcome::first_diverged() const {
  const auto found = std::ranges::find_if(scores, &Score::diverged);
  return found == scores.end() ? nullptr : &*found;
}

Score Outcome::pooled() const {
  const auto count = static_cast<double>(stable_trials());
  if (count == 0) return scores.at(0);
  Score total;
  for (const Score& score : scores) {
    if (score.diverged) continue;
    total.whole += score.whole;
    total.scored += score.scored;
    total.last += score.last;
    total.effort += score.effort / count;
  }
  return total;
}

double Outcome::spread_db(Index point) const {
  const auto count = static_cast<double>(stable_trials());
  if (count < 2) return 0;
  const double squares = db_squares[point] - db_sums[point] * db_sums[point] / count;
  return std::sqrt(std::max(squares, 0.0) / (count - 1));
}

}  // namespace antiphase
