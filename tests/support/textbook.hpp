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

}  // namespace antiphase::test
