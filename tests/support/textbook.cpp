#include "support/textbook.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase::test {
namespace {

double output_at(const FirMatrix& filters, Index output, const Signal& input, Index n) {
  double sum = 0;
  for (Index i = 0; i < filters.inputs; ++i) {
    for (Index l = 0; l < filters.taps && l <= n; ++l)
      sum += filters(output, i, l) * input(n - l, i);
  }
  return sum;
}

// x′ⱼₖₘ(n) for one microphone, in channel k·J + j.
Signal filtered_reference(const Problem& problem, Index m) {
  const Signal& x = problem.reference;
  Signal filtered(x.frames, problem.estimate.inputs * x.channels);
  for (Index n = 0; n < x.frames; ++n) {
    for (Index kj = 0; kj < filtered.channels; ++kj) {
      for (Index l = 0; l < problem.estimate.taps && l <= n; ++l) {
        filtered(n, kj) += problem.estimate(m, kj / x.channels, l) * x(n - l, kj % x.channels);
      }
    }
  }
  return filtered;
}

void add_error_gradient(const Problem& problem, const Signal& filtered, Index n, double error,
                        std::vector<double>& gradient) {
  const Index taps = std::min(problem.taps, n + 1);
  double power = 0;
  for (const double* x = filtered.row(n + 1 - taps); x != filtered.row(n + 1); ++x)
    power += *x * *x;
  const double gain = problem.eps ? error / (*problem.eps + power) : error;
  for (Index kj = 0; kj < filtered.channels; ++kj) {
    for (Index i = 0; i < taps; ++i) gradient[kj * problem.taps + i] -= gain * filtered(n - i, kj);
  }
}

}  // namespace

Signal textbook_convolve(const FirMatrix& filters, const Signal& input) {
  Signal output(input.frames, filters.outputs);
  for (Index n = 0; n < input.frames; ++n) {
    for (Index o = 0; o < filters.outputs; ++o) output(n, o) = output_at(filters, o, input, n);
  }
  return output;
}

Solution textbook_fxlms(const Problem& problem, const UpdateRule& update) {
  const Signal& x = problem.reference;
  std::vector<Signal> filtered(problem.secondary.outputs);
  for (Index m = 0; m < std::ssize(filtered); ++m) filtered[m] = filtered_reference(problem, m);
  Signal y(x.frames, problem.secondary.inputs);
  Signal e = problem.disturbance;
  FirMatrix w(y.channels, x.channels, problem.taps);
  std::vector<double> gradient(w.values.size());
  for (Index n = 0; n < x.frames; ++n) {
    for (Index k = 0; k < y.channels; ++k) y(n, k) = output_at(w, k, x, n);
    for (Index m = 0; m < e.channels; ++m) {
      e(n, m) -= output_at(problem.secondary, m, y, n);
      add_error_gradient(problem, filtered[m], n, problem.slope ? problem.slope(e(n, m)) : e(n, m),
                         gradient);
    }
    for (size_t i = 0; i < gradient.size(); ++i) {
      const double weight = w.values[i];
      gradient[i] += problem.l2 * weight + (weight == 0 ? 0 : std::copysign(problem.l1, weight));
    }
    if ((n + 1) % problem.block != 0 && n + 1 != x.frames) continue;
    if (update) {
      update(w.values, gradient);
    } else {
      for (size_t i = 0; i < gradient.size(); ++i) w.values[i] -= problem.step * gradient[i];
    }
    std::ranges::fill(gradient, 0);
  }
  return {e, w};
}

UpdateRule textbook_adam(double step) {
  return [step, mean = std::vector<double>(), square = std::vector<double>(), count = 0](
             std::vector<double>& weights, const std::vector<double>& gradient) mutable {
    mean.resize(weights.size());
    square.resize(weights.size());
    ++count;
    for (size_t i = 0; i < weights.size(); ++i) {
      mean[i] = 0.9 * mean[i] + 0.1 * gradient[i];
      square[i] = 0.999 * square[i] + 0.001 * gradient[i] * gradient[i];
      weights[i] -= step * mean[i] / (1 - std::pow(0.9, count)) /
                    (std::sqrt(square[i] / (1 - std::pow(0.999, count))) + 1e-8);
    }
  };
}

}  // namespace antiphase::test
