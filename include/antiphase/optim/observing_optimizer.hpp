#pragma once

#include <torch/optim/optimizer.h>

#include <map>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// What the filter saw in one block of T samples.
struct Observation {
  /// [run, history + T, reference]
  const torch::Tensor& window;
  /// [run, T, mic], on the graph unless the optimizer needs none.
  const torch::Tensor& error;
};

/// An optimizer that looks at the signals, and not only at the gradient.
/// `AdaptiveFilter` calls `observe` before the loss goes backward, and `step` after.
class ObservingOptimizer : public torch::optim::Optimizer {
 public:
  enum class Needs : std::uint8_t {
    kGradient,  ///< the gradient of the loss, as usual
    /// The graph of the error, whose value is what today's weights would have left. A method that
    /// takes whole least-squares steps must not answer an error that it has already corrected.
    kGraph,
    kSignals  ///< no graph at all
  };

  virtual Needs needs() const { return Needs::kGradient; }
  virtual void observe(const Observation& /*observation*/) {}

  /// One of LibTorch's optimizers, if it leaves some parameters to that.
  virtual torch::optim::Optimizer* inner() { return nullptr; }

  /// The signal starts anew, so the next block does not follow the last.
  virtual void forget_signals() {}

  void save(torch::serialize::OutputArchive& archive) const override;
  void load(torch::serialize::InputArchive& archive) override;

 protected:
  ObservingOptimizer(const std::vector<torch::Tensor>& parameters, double step);

  /// Makes a member part of what `save` and `load` keep. Its shape must not change.
  void keep(const std::string& name, torch::Tensor& member) { kept_[name] = &member; }
  const std::vector<torch::Tensor>& tensors() const { return param_groups_[0].params(); }

 private:
  std::map<std::string, torch::Tensor*> kept_;
};

/// The parameters' gradients as [run, value].
torch::Tensor flat_gradient(const std::vector<torch::Tensor>& parameters);
/// Subtracts [run, value] from the parameters.
void descend(const std::vector<torch::Tensor>& parameters, const torch::Tensor& change);

}  // namespace antiphase
