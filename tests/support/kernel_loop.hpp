#pragma once

#include <algorithm>
#include <vector>

#include "dsp/convolver.hpp"
#include "kernel/fxlms.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

inline kernel::FxlmsOptions options_of(const Problem& problem) {
  return {.references = problem.reference.channels,
          .taps = problem.taps,
          .estimate = problem.estimate,
          .step = problem.step,
          .eps = problem.eps,
          .l2 = problem.l2,
          .block = problem.block};
}

/// Closes the loop around a kernel filter, offering it at most `look_ahead` frames at a time.
template <class T>
Solution run_kernel(kernel::Fxlms<T>& filter, const Problem& problem, Index look_ahead = 1000) {
  const Signal& x = problem.reference;
  const std::vector<T> reference(x.values.begin(), x.values.end());
  kernel::LoopConvolver<T> plant(problem.secondary);
  std::vector<T> y(problem.secondary.inputs), e(problem.secondary.outputs);
  Signal error = problem.disturbance;
  for (Index n = 0; n < x.frames;) {
    Index fed = filter.feed(&reference[n * x.channels], std::min(look_ahead, x.frames - n));
    for (; fed > 0; --fed, ++n) {
      filter.process(y.data());
      plant.process(y.data(), 1, e.data());
      for (Index m = 0; m < error.channels; ++m) e[m] = static_cast<T>(error(n, m) -= e[m]);
      filter.adapt(e.data());
    }
  }
  filter.finish();
  return {error, filter.weights()};
}

}  // namespace antiphase::test
