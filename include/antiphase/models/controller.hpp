#pragma once

#include <torch/nn/module.h>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// A causal map from references to control outputs. The first axis of every tensor, parameters
/// included, is the run: independent filters that adapt side by side.
class Controller : public torch::nn::Module {
 public:
  /// [run, history + T, reference] to [run, T, source].
  virtual torch::Tensor forward(const torch::Tensor& window) = 0;

  /// How many earlier samples an output depends on.
  virtual Index history() const = 0;

  /// The linear taps as [run, source, reference, tap], on the graph. Undefined if it has none.
  virtual torch::Tensor taps() const { return {}; }

  /// What regularizers act on, as [run, weight]: by default every parameter.
  virtual torch::Tensor weights() const;
};

}  // namespace antiphase
