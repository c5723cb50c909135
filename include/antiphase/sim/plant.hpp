#pragma once

#include "antiphase/core/snapshot.hpp"
#include "antiphase/models/convolution.hpp"

namespace antiphase {

/// The true acoustics as torch operations: e = d − S∗y, with y really passing through S.
class Plant {
 public:
  Plant(const FirMatrix& secondary, const torch::TensorOptions& tensors);

  /// Starts a chunk of the disturbance, [run, T, mic].
  void feed(const torch::Tensor& disturbance);
  /// The errors [run, count, mic] while the next `output`, [run, count, source], plays.
  torch::Tensor respond(const torch::Tensor& output);

  /// The errors and the outputs of the whole chunk.
  const torch::Tensor& errors() const { return errors_; }
  torch::Tensor outputs() const;

  void save(NamedArrays& history) const;
  void load(const NamedArrays& history);

 private:
  FixedFilter secondary_;
  bool identity_;
  Index sources_;
  torch::TensorOptions tensors_;
  torch::Tensor outputs_;  // [run, L − 1 + T, source]
  torch::Tensor errors_;   // d, until `respond` reaches it
  Index position_ = 0;
};

}  // namespace antiphase
