// Your own optimizer: the sign of the gradient, on an FIR filter with no secondary path.
#include <torch/torch.h>
#include <antiphase/adapt/adaptive_filter.hpp>
#include <antiphase/losses/squared.hpp>

#include <iostream>

using namespace antiphase;

struct SignDescent : torch::optim::Optimizer {
  SignDescent(const std::vector<torch::Tensor>& parameters, double step)
      : Optimizer(parameters, std::make_unique<torch::optim::SGDOptions>(step)) {}

  torch::Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    for (const auto& group : param_groups()) {
      for (const auto& weights : group.params())
        weights.sub_(weights.grad().sign(), group.options().get_lr());
    }
    return {};
  }
};

int main() try {
  const auto fir = std::make_shared<Fir>(/*runs=*/1, /*references=*/2, /*sources=*/1, /*taps=*/4);
  const auto optimizer = std::make_shared<SignDescent>(fir->parameters(), 0.002);
  AdaptiveFilter filter(
      {fir, {std::make_shared<SquaredLoss>()}, optimizer, FirMatrix::identity(1)});

  torch::manual_seed(1);
  torch::Tensor error;
  for (int block = 0; block < 1000; ++block) {
    const torch::Tensor x = torch::randn({1, 32, 2});
    error = 0.5 * x.narrow(2, 0, 1) - 0.3 * x.narrow(2, 1, 1) - filter.process(x);
    filter.adapt(error);
  }
  std::cout << "The first taps should be 0.5 and -0.3:\n" << fir->taps()[0][0] << '\n';
  return error.abs().max().item<float>() < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
