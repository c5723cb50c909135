#pragma once

#include <functional>
#include <vector>

#include "support/problem.hpp"

/// Plain float64 loops, straight from the equations. They share no code with the product.
namespace antiphase::test {

Signal textbook_convolve(const FirMatrix& filters, const Signal& input);

/// Changes the weights, given the gradient summed over a block.
using UpdateRule =
    std::function<void(std::vector<double>& weights, const std::vector<double>& gradient)>;

/// McFxLMS or McFxNLMS. The update is plain gradient descent unless `update` is given.
Solution textbook_fxlms(const Problem& problem, const UpdateRule& update = {});

UpdateRule textbook_adam(double step);

/// A problem with no secondary path: the outputs are subtracted from the mixture as they are.
Problem echo_problem(Random& random, Index references, Index outputs, Index taps, Index frames);

struct StepLimits {
  double least, most;
};

Solution textbook_vss(const Problem& problem, double alpha, double gamma, StepLimits limits);
Solution textbook_gass(const Problem& problem, double rho, StepLimits limits);
Solution textbook_rls(const Problem& problem, double forgetting, double delta);

/// Online ANFIS at its defaults for one reference and output: three bells on lags 0 and 1 beside an
/// FIR filter, RLS without forgetting on the linear weights, and Adam on the premises, whose
/// gradient is taken by hand.
Signal textbook_anfis(const Problem& problem);

}  // namespace antiphase::test
