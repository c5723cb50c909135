#include "signals/offsets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

// The model is a level that is constant between a few steps, plus a signal whose mean is zero. Any
// finite stretch of such a signal has some mean, and a slow tone or red noise has a large one. The
// method of batch means tells how large: the recording is cut into blocks, and the scatter of the
// blocks' means gives the standard error of a level.

namespace antiphase {
namespace {

constexpr Index kBlocks = 64;
// Fewer blocks than this say too little of their own scatter.
constexpr Index kLeastBlocks = 8;
constexpr Index kLeastBlocksBetweenSteps = 3;
// A level that changes more often than this is taken for a signal.
constexpr Index kMostSteps = 4;
// In standard errors. A step needs more, because it is the best of many places that were tried.
constexpr double kLeastLevel = 5, kLeastStep = 8;

// Calls `visit(frame, values)` for the next frames of a stream, which stands at the frame `first`.
template <class Visit>
void for_each_frame(const Stream& read, Index first, Index end, const Visit& visit) {
  constexpr Index kChunk = 4096;
  for (Index start = first; start < end; start += kChunk) {
    const Signal chunk = read(std::min(kChunk, end - start));
    for (Index t = 0; t < chunk.frames; ++t) visit(start + t, chunk.row(t));
  }
}

struct ChannelSums {
  std::vector<double> blocks;
  double squares = 0;
  /// The frames from the first sample that is not zero to the last.
  Index first = 0, end = 0;
  /// That first sample, and how many equal it.
  double opening = 0;
  Index repeats = 0;

  void add(Index frame, double value) {
    if (value == 0) return;
    if (end == 0) {
      first = frame;
      opening = value;
    }
    end = frame + 1;
    repeats += value == opening ? 1 : 0;
    blocks.back() += value;
    squares += value * value;
  }
};

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// A constant level for the block means between each two neighbours of `edges`.
class Staircase {
 public:
  explicit Staircase(std::span<const double> means) : means_(means), edges_{0, std::ssize(means)} {}

  Index steps() const { return std::ssize(edges_) - 2; }
  /// The first block of a stair.
  Index edge(Index stair) const { return edges_[stair]; }
  double level(Index stair) const { return mean_of(blocks_of(stair)); }

  /// Adds the step that lowers the squared error most. Returns false if none fits.
  bool add_step() {
    double most = 0;
    Index best = 0;
    for (Index stair = 0; stair <= steps(); ++stair) {
      const std::span<const double> blocks = blocks_of(stair);
      for (Index at = edges_[stair] + kLeastBlocksBetweenSteps;
           at + kLeastBlocksBetweenSteps <= edges_[stair + 1]; ++at) {
        const Index before = &means_[at] - blocks.data(), after = std::ssize(blocks) - before;
        const double jump = mean_of(blocks.first(before)) - mean_of(blocks.last(after));
        const double gain =
            jump * jump * static_cast<double>(before * after) / static_cast<double>(blocks.size());
        if (gain <= most) continue;
        most = gain;
        best = at;
      }
    }
    if (best > 0) edges_.insert(std::ranges::upper_bound(edges_, best), best);
    return best > 0;
  }

  /// Whether chance explains none of the steps or, if there are none, the level.
  bool is_certain() const {
    const std::vector<double> errors = standard_errors();
    if (steps() == 0) return std::abs(level(0)) > kLeastLevel * errors[0];
    for (Index stair = 0; stair < steps(); ++stair) {
      if (std::abs(level(stair + 1) - level(stair)) <=
          kLeastStep * std::hypot(errors[stair], errors[stair + 1]))
        return false;
    }
    return true;
  }

 private:
  // A step may lie within the block on either side of an edge, so those two are left out.
  std::span<const double> blocks_of(Index stair) const {
    const Index first = edges_[stair] + (stair > 0 ? 1 : 0);
    return means_.subspan(first, edges_[stair + 1] - (stair < steps() ? 1 : 0) - first);
  }

  // If neighbouring blocks have the correlation ρ, then n of them count as n(1 − ρ)/(1 + ρ)
  // independent ones. So a slow tone or a random walk counts as a single block.
  std::vector<double> standard_errors() const {
    double squares = 0, products = 0, variance = 0;
    for (Index stair = 0; stair <= steps(); ++stair) {
      const double centre = level(stair);
      double own = 0, previous = 0;
      for (const double mean : blocks_of(stair)) {
        own += (mean - centre) * (mean - centre);
        products += (mean - centre) * std::exchange(previous, mean - centre);
      }
      squares += own;
      variance = std::max(variance, own / static_cast<double>(blocks_of(stair).size()));
    }
    // Each fitted level makes the measured ρ too low by (1 + 3ρ)/n (Kendall, 1954).
    const double measured = squares > 0 ? products / squares : 0;
    const double bias =
        (1 + 3 * measured) * static_cast<double>(steps() + 1) / static_cast<double>(means_.size());
    const double rho = std::clamp(measured + bias, 0.0, 1.0);
    std::vector<double> errors(steps() + 1);
    for (Index stair = 0; stair <= steps(); ++stair) {
      const auto count = static_cast<double>(blocks_of(stair).size());
      errors[stair] = std::sqrt(variance / std::max(count * (1 - rho) / (1 + rho), 1.0));
    }
    return errors;
  }

  std::span<const double> means_;
  std::vector<Index> edges_;
};

// The staircase with the most steps that are all certain.
Staircase fit_staircase(std::span<const double> means) {
  Staircase best(means), tried(means);
  while (tried.steps() < kMostSteps && tried.add_step()) {
    if (tried.is_certain()) best = tried;
  }
  return best;
}

// Splits `whole`, a stretch of the one channel of `source`, at the frame of each step. `edges` has
// the first frame of each of the staircase's blocks.
std::vector<Offset> split_at_steps(const Source& source, const Offset& whole,
                                   const Staircase& staircase, std::span<const Index> edges) {
  std::vector<Offset> stairs{whole};
  Stream read = source.open(0);
  Index position = 0;
  // The running sum of x − (before + after)/2 turns at the step.
  for (Index stair = 1; stair <= staircase.steps(); ++stair) {
    const double before = staircase.level(stair - 1), after = staircase.level(stair);
    const Index first = edges[staircase.edge(stair) - 1], end = edges[staircase.edge(stair) + 1];
    Index step = first;
    double sum = 0, highest = 0;
    for_each_frame(read, std::exchange(position, end), end, [&](Index frame, const double* x) {
      if (frame >= first) sum += (*x - (before + after) / 2) * (before - after);
      if (sum <= highest) return;
      highest = sum;
      step = frame + 1;
    });
    stairs.back().end = step;
    stairs.push_back({whole.channel, step, whole.end});
  }
  read = source.open(0);
  position = 0;
  for (Offset& stair : stairs) {
    double sum = 0;
    for_each_frame(read, std::exchange(position, stair.end), stair.end,
                   [&](Index /*frame*/, const double* x) { sum += *x; });
    stair.level = sum / static_cast<double>(stair.end - stair.first);
  }
  return stairs;
}

// The largest level over the RMS of what is left, given the channel's Σx².
double strength_of(const std::vector<Offset>& stairs, double squares) {
  double largest = 0;
  for (const Offset& stair : stairs) {
    squares -= static_cast<double>(stair.end - stair.first) * stair.level * stair.level;
    largest = std::max(largest, std::abs(stair.level));
  }
  const auto frames = static_cast<double>(stairs.back().end - stairs.front().first);
  return squares > 0 ? largest / std::sqrt(squares / frames)
                     : std::numeric_limits<double>::infinity();
}

Offsets offsets_of(const Source& source, Index channel, const ChannelSums& sums,
                   std::span<const Index> edges) {
  const Index frames = sums.end - sums.first;
  // The sum would round, and a constant channel must become exactly silent.
  const double mean = sums.repeats == frames
                          ? sums.opening
                          : std::accumulate(sums.blocks.begin(), sums.blocks.end(), 0.0) /
                                static_cast<double>(frames);
  Offsets found{{{channel, sums.first, sums.end, mean}}};

  const Index first_block = std::ranges::lower_bound(edges, sums.first) - edges.begin();
  std::vector<double> means;
  for (Index b = first_block; b + 1 < std::ssize(edges) && edges[b + 1] <= sums.end; ++b)
    means.push_back(sums.blocks[b] / static_cast<double>(edges[b + 1] - edges[b]));
  if (std::ssize(means) < kLeastBlocks) return found;
  const Staircase staircase = sums.repeats == frames ? Staircase(means) : fit_staircase(means);
  if (staircase.steps() > 0) {
    found.means = split_at_steps(select_channels(source, {channel}), found.means[0], staircase,
                                 edges.subspan(first_block));
  }
  if (staircase.is_certain()) found.strength = strength_of(found.means, sums.squares);
  return found;
}

}  // namespace

Offsets find_offsets(const Source& source, Index frames) {
  const Index blocks = std::min(kBlocks, frames);
  std::vector<Index> edges{0};
  std::vector<ChannelSums> sums(source.channels);
  const Stream read = source.open(0);
  for (Index block = 0; block < blocks; ++block) {
    edges.push_back((block + 1) * frames / blocks);
    for (ChannelSums& channel : sums) channel.blocks.push_back(0);
    for_each_frame(read, edges[block], edges[block + 1], [&](Index frame, const double* values) {
      for (Index channel = 0; channel < source.channels; ++channel)
        sums[channel].add(frame, values[channel]);
    });
  }
  Offsets all;
  for (Index channel = 0; channel < source.channels; ++channel) {
    if (sums[channel].end == 0) continue;
    Offsets found = offsets_of(source, channel, sums[channel], edges);
    if (found.means.back().end == frames) found.means.back().end = source.frames;
    all.means.insert(all.means.end(), found.means.begin(), found.means.end());
    all.strength = std::max(all.strength, found.strength);
  }
  return all;
}

Source without_offsets(Source source, const std::vector<Offset>& offsets) {
  source.open = [open = std::move(source.open), offsets](Index trial) -> Stream {
    return [read = open(trial), offsets, position = Index{0}](Index count) mutable {
      Signal chunk = read(count);
      const Index start = std::exchange(position, position + count);
      for (const Offset& offset : offsets) {
        for (Index t = std::max(offset.first, start); t < std::min(offset.end, position); ++t)
          chunk(t - start, offset.channel) -= offset.level;
      }
      return chunk;
    };
  };
  return source;
}

}  // namespace antiphase
