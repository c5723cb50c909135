#include "support/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace antiphase::test {
namespace {

void fill_normal(Random& random, std::vector<double>& values, double deviation) {
  std::normal_distribution<double> normal(0, deviation);
  for (double& value : values) value = normal(random);
}

}  // namespace

Index uniform(Random& random, Index low, Index high) {
  return std::uniform_int_distribution<Index>(low, high)(random);
}

Signal random_signal(Random& random, Index frames, Index channels) {
  Signal signal(frames, channels);
  fill_normal(random, signal.values, 1);
  return signal;
}

FirMatrix random_filters(Random& random, Index outputs, Index inputs, Index taps) {
  FirMatrix filters(outputs, inputs, taps);
  fill_normal(random, filters.values, 1 / std::sqrt(inputs * taps));
  return filters;
}

double relative_error(std::span<const double> actual, std::span<const double> expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return kInfinity;
  double difference = 0;
  double peak = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return kInfinity;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    peak = std::max(peak, std::abs(expected[i]));
  }
  return difference / peak;
}

std::string Problem::describe() const {
  return fmt::format("{}x{}x{}, N {}, L {}, estimate {}, block {}, eps {}, l1 {}, l2 {}",
                     reference.channels, secondary.inputs, secondary.outputs, taps, secondary.taps,
                     estimate.taps, block, eps.value_or(-1), l1, l2);
}

Problem random_problem(Random& random, const Sizes& sizes, bool normalized) {
  Problem problem;
  problem.reference = random_signal(random, sizes.frames, sizes.references);
  problem.disturbance = random_signal(random, sizes.frames, sizes.mics);
  problem.secondary = random_filters(random, sizes.mics, sizes.sources, sizes.path_taps);
  problem.estimate = problem.secondary.tap_range(0, sizes.path_taps + uniform(random, 0, 2));
  for (double& tap : problem.estimate.values) tap *= 0.9;
  problem.taps = sizes.taps;
  problem.step =
      0.05 / static_cast<double>(sizes.mics * sizes.references * (sizes.taps + sizes.path_taps));
  if (normalized) {
    problem.eps = 0.01;
    problem.step *= static_cast<double>(sizes.references * sizes.taps);
  }
  return problem;
}

Problem random_problem(Random& random, Index longest, Index frames, bool normalized) {
  std::array<Index, 6> counts{1, 2, 3, 4, 5, 6};
  std::ranges::shuffle(counts, random);
  const auto odd = [&] { return 2 * uniform(random, 0, longest / 2) + 1; };
  return random_problem(random, {counts[0], counts[1], counts[2], odd(), odd(), frames},
                        normalized);
}

}  // namespace antiphase::test
