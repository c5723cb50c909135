#include "antiphase/optim/observing_optimizer.hpp"

#include "antiphase/models/tensors.hpp"

#include <torch/optim/sgd.h>
#include <torch/serialize/archive.h>

namespace antiphase {

ObservingOptimizer::ObservingOptimizer(const std::vector<torch::Tensor>& parameters, double step)
    : Optimizer(parameters, std::make_unique<torch::optim::SGDOptions>(step)) {}

void ObservingOptimizer::save(torch::serialize::OutputArchive& archive) const {
  for (const auto& [name, member] : kept_) archive.write(name, *member, true);
}

void ObservingOptimizer::load(torch::serialize::InputArchive& archive) {
  for (const auto& [name, member] : kept_) {
    torch::Tensor stored;
    archive.read(name, stored, true);
    member->copy_(stored);
  }
}

torch::Tensor flat_gradient(const std::vector<torch::Tensor>& parameters) {
  std::vector<torch::Tensor> gradients = parameters;
  for (torch::Tensor& gradient : gradients) gradient = gradient.grad();
  return flatten_runs(gradients);
}

void descend(const std::vector<torch::Tensor>& parameters, const torch::Tensor& change) {
  const torch::NoGradGuard no_grad;
  Index start = 0;
  for (const torch::Tensor& parameter : parameters) {
    const Index size = parameter.numel() / parameter.size(0);
    parameter.sub_(change.narrow(1, start, size).reshape(parameter.sizes()));
    start += size;
  }
}

}  // namespace antiphase
