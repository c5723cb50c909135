#include <torch/optim/sgd.h>
#include <torch/types.h>

#include "bench.hpp"
#include "core/stopwatch.hpp"

namespace antiphase::bench {

// No control output, no plant and no filtering of the reference: only what a gradient step needs.
double time_autograd_floor(const Shape& shape, Index samples) {
  const Index frame = shape.references * shape.sources;
  const Index width = frame * shape.taps;
  const torch::Tensor filtered = 0.01 * torch::randn({shape.mics, frame * samples + width});
  const torch::Tensor disturbance = torch::randn({shape.mics});
  const torch::Tensor weights = torch::zeros({width}, torch::requires_grad());
  torch::optim::SGD optimizer({weights}, 1e-6);

  const Stopwatch stopwatch;
  for (Index n = 0; n < samples; ++n) {
    const torch::Tensor regressors =
        filtered.as_strided({shape.mics, width}, filtered.strides(), n * frame);
    const torch::Tensor error = torch::addmv(disturbance, regressors, weights, 1, -1);
    optimizer.zero_grad();
    torch::dot(error, error).backward();
    optimizer.step();
  }
  return stopwatch.seconds() / static_cast<double>(samples);
}

}  // namespace antiphase::bench
