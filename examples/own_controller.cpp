// Your own controller and loss, learning through a secondary path with no gradient derived by hand.
#include <torch/torch.h>
#include <antiphase/adapt/adaptive_filter.hpp>

#include <iostream>

using namespace antiphase;

// y = a·x + b·x³. The first axis of every tensor is the run.
struct Cubic : Controller {
  torch::Tensor gains = register_parameter("gains", torch::zeros({1, 2, 1}));

  Index history() const override { return 0; }
  torch::Tensor forward(const torch::Tensor& x) override {
    return torch::cat({x, x.pow(3)}, 2).matmul(gains);
  }
};

int main() try {
  const auto controller = std::make_shared<Cubic>();
  const auto loss = make_loss([](const LossInput& in) { return in.error.cosh().log().sum(); });
  const auto adam = std::make_shared<torch::optim::Adam>(controller->parameters(), 0.02);
  FirMatrix path(1, 1, 2);  // half the output, a sample later
  path(0, 0, 1) = 0.5;
  AdaptiveFilter filter({controller, {loss}, adam, path});

  torch::manual_seed(1);
  torch::Tensor last = torch::zeros({1, 1, 1});
  for (int block = 0; block < 1500; ++block) {
    const torch::Tensor x = 2 * torch::rand({1, 16, 1}) - 1;
    const torch::Tensor sound = 0.4 * x - 0.2 * x.pow(3) - 0.5 * filter.process(x);
    filter.adapt(torch::cat({last, sound.narrow(1, 0, 15)}, 1));
    last = sound.narrow(1, 15, 1);
  }
  const torch::Tensor gains = controller->gains.flatten();
  std::cout << "a and b should be 0.8 and -0.4:\n" << gains << '\n';
  return gains.allclose(torch::tensor({0.8, -0.4}), 0, 0.02) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
