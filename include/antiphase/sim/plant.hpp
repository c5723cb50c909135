#pragma once

#include "antiphase/core/snapshot.hpp"
#include "antiphase/models/convolution.hpp"
#include "antiphase/sim/scene.hpp"

namespace antiphase {

/// The true acoustics as torch operations: e = d − S∗y, with y really passing through S.
class Plant {
 public:
  Plant(const Scene& scene, const torch::TensorOptions& tensors);

  /// Starts a chunk of the disturbance, [run, T, mic], and of any probe, [run, T, source].
  void feed(const torch::Tensor& disturbance, const torch::Tensor& probe = {});
  /// The errors [run, count, mic] while the next `output`, [run, count, source], plays.
  torch::Tensor respond(const torch::Tensor& output);

  /// Whether the outputs come back into the references.
  bool closes_loop() const { return !returns_.empty(); }
  /// What they add to the references `ahead` frames into the next block, as [run, 1, reference].
  /// The frames of the block before that must have been played.
  torch::Tensor returned(Index ahead);
  void play(Index ahead, const torch::Tensor& output);

  /// The errors and the outputs of the whole chunk.
  const torch::Tensor& errors() const { return errors_; }
  torch::Tensor outputs() const;

  /// What one chunk leaves for the next.
  torch::Tensor& history() { return outputs_; }
  void save(NamedArrays& history) const;
  void load(const NamedArrays& history);

 private:
  struct Route {
    FixedFilter filter;
    std::optional<FixedFilter> later;
    Index change_at;
    std::optional<double> saturation;
  };

  Route route_of(const Link& link) const;
  torch::Tensor through(Route& route, Index start, Index count) const;

  torch::TensorOptions tensors_;
  Route speakers_;
  std::vector<Route> returns_;
  bool identity_;
  Index sources_, history_;
  torch::Tensor outputs_;  // [run, history + T, source]
  torch::Tensor errors_;   // d, until `respond` reaches it
  torch::Tensor probe_;
  Index start_ = 0, position_ = 0;  // of the chunk in the run, and of the block in the chunk
};

}  // namespace antiphase
