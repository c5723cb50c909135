#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// [reference][tap]
Vector regressor(const Problem& problem, Index n) {
  Vector x(problem.reference.channels * problem.taps);
  for (Index i = 0; i < std::ssize(x); ++i) {
    if (n >= i % problem.taps) x[i] = problem.reference(n - i % problem.taps, i / problem.taps);
  }
  return x;
}

// Runs w += gain(x, e)·eₘ for each output m.
Solution run_canceller(const Problem& problem,
                       const std::function<Vector(const Vector& x, const Vector& e)>& gain) {
  Solution solution{problem.disturbance, FirMatrix(problem.disturbance.channels,
                                                   problem.reference.channels, problem.taps)};
  Vector& w = solution.weights.values;
  for (Index n = 0; n < problem.reference.frames; ++n) {
    const Vector x = regressor(problem, n);
    const Index size = std::ssize(x);
    for (Index i = 0; i < std::ssize(w); ++i) solution.error(n, i / size) -= w[i] * x[i % size];
    const Vector e(solution.error.row(n), solution.error.row(n + 1));
    const Vector g = gain(x, e);
    for (Index i = 0; i < std::ssize(w); ++i) w[i] += g[i % size] * e[i / size];
  }
  return solution;
}

Vector scaled(Vector x, double factor) {
  for (double& value : x) value *= factor;
  return x;
}

class RlsGain {
 public:
  RlsGain(Index size, double forgetting, double variance)
      : p_(size, Vector(size)), forgetting_(forgetting) {
    for (Index i = 0; i < size; ++i) p_[i][i] = variance;
  }

  Vector operator()(const Vector& x) {
    Vector z(x.size());
    for (size_t i = 0; i < x.size(); ++i) z[i] = dot(p_[i], x);
    const Vector g = scaled(z, 1 / (forgetting_ + dot(x, z)));
    for (size_t i = 0; i < x.size(); ++i) {
      for (size_t j = 0; j <= i; ++j) p_[i][j] = p_[j][i] = (p_[i][j] - g[i] * z[j]) / forgetting_;
    }
    return g;
  }

 private:
  std::vector<Vector> p_;
  double forgetting_;
};

// Bell i of input u is at 3·u + i. Its centre, width and slope are at 0, 6 and 12 from there.
struct Bells {
  Vector values{-1.5, 0, 1.5, -1.5, 0, 1.5, .75, .75, .75, .75, .75, .75, 2, 2, 2, 2, 2, 2};

  double grade(size_t at, double x) const {
    return 1 / (1 + std::pow(std::abs((x - values[at]) / values[at + 6]), 2 * values[at + 12]));
  }

  // Adds factor·∂log(grade) by the centre, the width and the slope.
  void add_log_gradient(size_t at, double x, double factor, Vector& gradient) const {
    const double offset = x - values[at];
    if (offset == 0) return;
    factor *= 2 * (1 - grade(at, x));
    gradient[at] += factor * values[at + 12] / offset;
    gradient[at + 6] += factor * values[at + 12] / values[at + 6];
    gradient[at + 12] -= factor * std::log(std::abs(offset / values[at + 6]));
  }
};

}  // namespace

Problem echo_problem(Random& random, Index references, Index outputs, Index taps, Index frames) {
  Problem problem = random_problem(random, {references, outputs, outputs, taps, 1, frames}, false);
  problem.estimate = problem.secondary = FirMatrix::identity(outputs);
  const Signal echo =
      textbook_convolve(random_filters(random, outputs, references, taps), problem.reference);
  for (size_t i = 0; i < echo.values.size(); ++i)
    problem.disturbance.values[i] = echo.values[i] + 0.1 * problem.disturbance.values[i];
  problem.step = 0.3 / static_cast<double>(references * taps);
  return problem;
}

Solution textbook_vss(const Problem& problem, double alpha, double gamma, StepLimits limits) {
  return run_canceller(problem, [&, step = problem.step](const Vector& x, const Vector& e) mutable {
    const Vector gain = scaled(x, step);
    step = std::clamp(alpha * step + gamma * dot(e, e), limits.least, limits.most);
    return gain;
  });
}

Solution textbook_gass(const Problem& problem, double rho, StepLimits limits) {
  Vector last_x(problem.reference.channels * problem.taps), last_e(problem.disturbance.channels);
  return run_canceller(problem, [&, step = problem.step](const Vector& x, const Vector& e) mutable {
    step = std::clamp(step + rho * dot(e, last_e) * dot(last_x, x), limits.least, limits.most);
    last_x = x;
    last_e = e;
    return scaled(x, step);
  });
}

Solution textbook_rls(const Problem& problem, double forgetting, double delta) {
  RlsGain gain(problem.reference.channels * problem.taps, forgetting, 1 / delta);
  return run_canceller(problem, [&](const Vector& x, const Vector&) { return gain(x); });
}

Signal textbook_anfis(const Problem& problem) {
  const auto rms = [](const Signal& signal) {
    return std::sqrt(dot(signal.values, signal.values) / static_cast<double>(signal.frames));
  };
  const double x_level = rms(problem.reference), d_level = rms(problem.disturbance);
  Bells bells;
  Vector weights(problem.taps + 27);
  RlsGain gain(std::ssize(weights), 1, 10);
  const UpdateRule adam = textbook_adam(1e-3);
  Signal error = problem.disturbance;
  for (Index n = 0; n < error.frames; ++n) {
    Vector features = scaled(regressor(problem, n), 1 / x_level);
    const double x0 = features[0], x1 = features[1];
    Vector strengths(9), outputs(9), gradient(18);
    for (size_t r = 0; r < 9; ++r)
      strengths[r] = bells.grade(r / 3, x0) * bells.grade(3 + r % 3, x1);
    strengths = scaled(strengths, 1 / std::reduce(strengths.begin(), strengths.end()));
    for (size_t r = 0; r < 9; ++r) {
      const double* rule = &weights[features.size()];
      outputs[r] = rule[0] * x0 + rule[1] * x1 + rule[2];
      features.insert(features.end(), {strengths[r] * x0, strengths[r] * x1, strengths[r]});
    }
    const double e = error(n, 0) / d_level - dot(weights, features);
    error(n, 0) = e * d_level;
    for (size_t r = 0; r < 9; ++r) {
      const double factor = -e * strengths[r] * (outputs[r] - dot(strengths, outputs));
      bells.add_log_gradient(r / 3, x0, factor, gradient);
      bells.add_log_gradient(3 + r % 3, x1, factor, gradient);
    }
    adam(bells.values, gradient);
    const Vector g = gain(features);
    for (size_t i = 0; i < g.size(); ++i) weights[i] += g[i] * e;
  }
  return error;
}

}  // namespace antiphase::test
