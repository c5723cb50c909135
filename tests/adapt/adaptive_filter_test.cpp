#include "antiphase/adapt/adaptive_filter.hpp"

#include <torch/optim/sgd.h>

#include "antiphase/losses/squared.hpp"
#include "antiphase/models/tensors.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

// Figure 3 of Luo, Shi, Ji and Gan, written out with conv1d: the last L outputs at today's weights,
// through Ŝ, under a loss whose value is the measured error.
torch::Tensor figure3_gradient(const torch::Tensor& taps, const torch::Tensor& estimate,
                               const torch::Tensor& reference, const torch::Tensor& error) {
  const torch::Tensor weights = taps.detach().clone().requires_grad_();
  const torch::Tensor outputs = torch::conv1d(reference.mT(), weights.flip(2));
  const torch::Tensor z = last_frames(torch::conv1d(outputs, estimate.flip(2)).mT(), error.size(1));
  (0.5 * (error - (z - z.detach())).square().sum()).backward();
  return weights.grad();
}

// Equation 17, halved like our loss: −Σₘ eₘ(n)·x′ⱼₖₘ(n).
FirMatrix equation17_gradient(const Problem& problem, const Signal& error) {
  const Signal& x = problem.reference;
  FirMatrix gradient(problem.estimate.inputs, x.channels, problem.taps);
  for (Index i = 0; i < std::ssize(gradient.values); ++i) {
    const Index tap = i % problem.taps, j = i / problem.taps % x.channels,
                k = i / problem.taps / x.channels;
    for (Index t = 0; t < error.frames; ++t) {
      for (Index m = 0; m < error.channels; ++m) {
        for (Index l = 0; l < problem.estimate.taps; ++l) {
          gradient.values[i] -=
              error(t, m) * problem.estimate(m, k, l) * x(x.frames - error.frames + t - tap - l, j);
        }
      }
    }
  }
  return gradient;
}

TEST(AdaptiveFilter, HasTheGradientOfFigure3AndEquation17) {
  Random random(41);
  const auto doubles = torch::dtype(torch::kFloat64);
  for (const Index block : {1, 6, 70}) {
    const Problem problem = random_problem(random, {2, 3, 5, 37, 29, 200}, false);
    const auto fir = std::make_shared<Fir>(1, 2, 3, problem.taps, doubles);
    fir->row().detach().normal_();
    const auto optimizer = std::make_shared<torch::optim::SGD>(fir->parameters(), 0.0);
    AdaptiveFilter filter({fir, {std::make_shared<SquaredLoss>()}, optimizer, problem.estimate});
    const torch::Tensor reference = to_tensor(problem.reference, doubles).unsqueeze(0);
    const Signal error = random_signal(random, block, 5);
    filter.process(reference.narrow(1, 0, 200 - block));
    const torch::Tensor output = filter.process(last_frames(reference, block));
    filter.adapt(to_tensor(error, doubles).unsqueeze(0));

    const torch::Tensor taps = fir->taps()[0];
    EXPECT_LT(relative_error(to_array(output).values,
                             textbook_convolve(to_filters(taps), problem.reference)
                                 .slice(200 - block, block)
                                 .values),
              1e-12);
    const torch::Tensor figure3 =
        figure3_gradient(taps, to_tensor(problem.estimate, doubles), reference,
                         to_tensor(error, doubles).unsqueeze(0));
    EXPECT_LT(relative_error(to_array(fir->row().grad()).values,
                             to_array(oldest_first(figure3.unsqueeze(0))).values),
              1e-12);
    EXPECT_LT(relative_error(to_array(figure3).values, equation17_gradient(problem, error).values),
              1e-12);
  }
}

TEST(AdaptiveFilter, SaysWhenItIsCalledOutOfTurn) {
  const auto fir = std::make_shared<Fir>(1, 2, 3, 4);
  AdaptiveFilter filter({fir,
                         {std::make_shared<SquaredLoss>()},
                         std::make_shared<torch::optim::SGD>(fir->parameters(), 0.1),
                         FirMatrix::identity(3)});
  EXPECT_THROW(filter.adapt(torch::zeros({1, 1, 3})), c10::Error);
  filter.feed(torch::zeros({1, 5, 2}));
  EXPECT_THROW(filter.process(6), c10::Error);
  filter.process(2);
  EXPECT_THROW(filter.adapt(torch::zeros({1, 1, 3})), c10::Error);
}

}  // namespace
}  // namespace antiphase::test
