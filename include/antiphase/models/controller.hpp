#pragma once

#include <torch/nn/module.h>

#include "antiphase/core/fuzzy.hpp"
#include "antiphase/core/state_in_tensors.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

/// Parameters of one kind, with what an optimizer must know to give them a rate of their own.
struct ParameterGroup {
  std::vector<torch::Tensor> tensors;
  /// Whether they are gains from reference to output. Others are of about size one.
  bool are_gains = true;
  /// A rate that the user chose for them.
  std::optional<double> step = std::nullopt;
  /// For RLS: their prior variance, over their expected size squared. Empty to leave them to Adam.
  std::optional<double> prior = 100;
  /// For RLS: how far past the prior forgetting may raise their variance.
  double headroom = 1e4;
};

/// A causal map from references to control outputs. The first axis of every tensor, parameters
/// included, is the run: independent filters that adapt side by side.
///
/// `forward` sees overlapping windows, so it must carry nothing from one call to the next. A
/// controller with a state is a `RecurrentController`.
class Controller : public torch::nn::Module {
 public:
  /// [run, history + T, reference] to [run, T, source].
  virtual torch::Tensor forward(const torch::Tensor& window) = 0;

  /// How many earlier samples an output depends on.
  virtual Index history() const = 0;

  /// The linear taps as [run, source, reference, tap], on the graph. Undefined if it has none.
  virtual torch::Tensor taps() const { return {}; }

  /// What regularizers act on, as [run, weight]: by default every parameter.
  virtual torch::Tensor weights() const { return flatten_runs(parameters()); }

  virtual std::vector<ParameterGroup> groups() const { return {{.tensors = parameters()}}; }

  /// Its fuzzy parts, if it has any.
  virtual std::vector<FuzzySystem> fuzzy_systems(Index /*run*/) const { return {}; }

  /// Whether it has a way of its own to fit a whole training stretch.
  virtual bool learns_offline() const { return false; }
  /// Fits its output to `target`, [run, T, source], given `reference`. Both are float64.
  virtual void learn_offline(const torch::Tensor& /*reference*/, const torch::Tensor& /*target*/,
                             Index /*epochs*/) {}
};

}  // namespace antiphase
