#pragma once

#include <torch/nn/module.h>

#include "antiphase/losses/loss_type.hpp"
#include "antiphase/models/controller.hpp"

namespace antiphase {

/// What a cost may depend on, over one block of T samples. All of it is on the graph.
struct LossInput {
  /// The measured error, as [run, T, mic].
  const torch::Tensor& error;
  /// The control output, as [run, T, source]. On the graph only if `Loss::needs_output`.
  const torch::Tensor& output;
  const Controller& controller;

  /// T. A cost of the weights is paid once for each sample.
  double samples() const { return static_cast<double>(error.size(1)); }
};

/// A cost to minimise: a loss of the errors, or a regularizer.
class Loss : public torch::nn::Module {
 public:
  /// A scalar, summed over runs and samples. No term may mix two runs.
  virtual torch::Tensor forward(const LossInput& input) = 0;
  virtual bool needs_output() const { return false; }
  /// Called once after each block, for a cost that keeps running figures in its buffers.
  virtual void advance() {}
  /// Whether each sample's cost is a function of that sample's errors alone. The McFxLMS kernel
  /// then needs only its slope.
  virtual bool depends_on_errors_alone() const { return false; }
};

/// A loss from a function of `LossInput`. The function must not change anything, so a `mutable`
/// lambda is taken to count on the host, and is never compiled.
template <class Function>
std::shared_ptr<Loss> make_loss(Function function, bool needs_output = false) {
  struct Unknown {};
  using Promise = std::conditional_t<std::is_invocable_v<const Function&, const LossInput&>,
                                     StateInTensors, Unknown>;
  struct FunctionLoss : Loss, Promise {
    FunctionLoss(Function function, bool output) : function(std::move(function)), output(output) {}
    torch::Tensor forward(const LossInput& input) override { return function(input); }
    bool needs_output() const override { return output; }
    Function function;
    bool output;
  };
  return std::make_shared<FunctionLoss>(std::move(function), needs_output);
}

/// The sum of `cost` over the errors, where `cost` acts on each element of a tensor apart.
template <class Cost>
std::shared_ptr<Loss> make_pointwise_loss(Cost cost) {
  struct PointwiseLoss : Loss, StateInTensors {
    explicit PointwiseLoss(Cost cost) : cost(std::move(cost)) {}
    torch::Tensor forward(const LossInput& input) override { return cost(input.error).sum(); }
    bool depends_on_errors_alone() const override { return true; }
    const Cost cost;
  };
  return std::make_shared<PointwiseLoss>(std::move(cost));
}

}  // namespace antiphase
