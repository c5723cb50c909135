#pragma once

#include <torch/nn/module.h>

#include "antiphase/core/fuzzy.hpp"

/// Jang's adaptive neuro-fuzzy inference system (1993). Every tensor starts with [run, system]:
/// a controller may hold one independent system for each of its channels.
namespace antiphase {

struct AnfisShape {
  Index runs = 1;
  Index systems = 1;
  Index outputs = 1;
  /// How many memberships each input has. The rules are their grid.
  std::vector<Index> counts;
  MembershipShape membership = MembershipShape::kBell;

  Index inputs() const { return std::ssize(counts); }
  Index rules() const;
};

/// Layers 1 to 3: memberships, firing strengths and their normalisation. They are worked in
/// logarithms, since far from every centre the strengths would all underflow to zero.
class Premises : public torch::nn::Module {
 public:
  Premises(const AnfisShape& shape, const torch::TensorOptions& options);

  /// Spaces each input's centres evenly from `low` to `high`, [run, system, 1, input], with
  /// neighbours crossing at one half.
  void spread(const torch::Tensor& low, const torch::Tensor& high);

  /// [run, system, T, input] to normalised firing strengths [run, system, T, rule].
  torch::Tensor forward(const torch::Tensor& inputs);

  /// [..., input] to [..., membership]: each input's value, once for each of its memberships.
  torch::Tensor per_membership(const torch::Tensor& values) const { return values.matmul(owner_); }

  /// [run, system, 1, membership]. A Gaussian has no slope.
  torch::Tensor centre, width, slope;
  /// Where `spread` put them.
  torch::Tensor initial_centre, initial_width;

 private:
  torch::Tensor owner_;    // [input, membership], 1 where the membership is of that input
  torch::Tensor member_;   // [membership, rule], 1 where the rule takes it
  torch::Tensor place_;    // from 0 for an input's first membership to 1 for its last
  torch::Tensor spacing_;  // the share of the range between neighbours
};

/// Layers 4 and 5: each rule's linear output, weighted by its strength and summed.
class Consequents : public torch::nn::Module {
 public:
  Consequents(const AnfisShape& shape, const torch::TensorOptions& options);

  /// Each strength times [inputs, 1], as [run, system, T, rule·(input + 1)].
  /// The output is linear in `coefficients`, with these as its regressors.
  static torch::Tensor regressors(const torch::Tensor& strengths, const torch::Tensor& inputs);
  torch::Tensor forward(const torch::Tensor& strengths, const torch::Tensor& inputs);

  /// [run, system, rule·(input + 1), output], starting at zero.
  torch::Tensor coefficients;
};

class Anfis : public torch::nn::Module {
 public:
  /// The centres start across ±1.5, which suits inputs of unit power.
  Anfis(const AnfisShape& shape, const torch::TensorOptions& options);

  /// [run, system, T, input] to [run, system, T, output].
  torch::Tensor forward(const torch::Tensor& inputs);

  /// One system, without names, for signals that are `input_scales` and `output_scale` times the
  /// module's own.
  FuzzySystem describe(Index run, Index system, const std::vector<double>& input_scales,
                       double output_scale) const;

  const AnfisShape shape;
  const std::shared_ptr<Premises> premises;
  const std::shared_ptr<Consequents> consequents;
};

}  // namespace antiphase
