#pragma once

#include <functional>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "antiphase/core/types.hpp"

namespace antiphase::test {

using Random = std::mt19937_64;

Index uniform(Random& random, Index low, Index high);
Signal random_signal(Random& random, Index frames, Index channels);
/// Random filters, scaled so that unit white inputs give outputs of about unit power.
FirMatrix random_filters(Random& random, Index outputs, Index inputs, Index taps);

/// max |actual − expected| / max |expected|. Infinite if the sizes differ or a value is NaN.
double relative_error(std::span<const double> actual, std::span<const double> expected);

/// An adaptive-filtering problem with its settings, for any implementation to solve.
struct Problem {
  Signal reference, disturbance;
  FirMatrix secondary, estimate;
  Index taps = 1;
  Index block = 1;
  double step = 0;
  std::optional<double> eps;
  double l1 = 0;
  double l2 = 0;
  /// The slope of the loss in one error; the error itself if empty.
  std::function<double(double)> slope;

  std::string describe() const;
};

struct Solution {
  Signal error;
  FirMatrix weights;
};

struct Sizes {
  Index references, sources, mics, taps, path_taps, frames;
};

/// White references, an estimate that differs from the true path, and a stable step.
Problem random_problem(Random& random, const Sizes& sizes, bool normalized);

/// The same with J, K and M all different, and odd tap counts up to about `longest`.
Problem random_problem(Random& random, Index longest, Index frames, bool normalized);

}  // namespace antiphase::test
