#pragma once

#include "antiphase/models/convolution.hpp"
#include "plant/scene.hpp"

namespace antiphase {

/// A plant as torch operations, for a batch of runs on a GPU, which then needs the host only once
/// for each chunk. It covers fixed paths after effects that have a tensor form.
class TorchPlant {
 public:
  /// Empty if it does not cover the scene.
  static std::optional<TorchPlant> of(const Scene& scene, const torch::TensorOptions& tensors);

  /// The errors [run, T, mic] while `output`, [run, T, source], plays against `disturbance`.
  torch::Tensor respond(const torch::Tensor& output, const torch::Tensor& disturbance);

  /// The latest outputs as [run, time, source]. While it is undefined, they were silent.
  torch::Tensor outputs;

 private:
  TorchPlant(const FirMatrix& paths, std::vector<Stage::TensorForm> effects,
             const torch::TensorOptions& tensors);

  FixedFilter paths_;
  std::vector<Stage::TensorForm> effects_;
};

}  // namespace antiphase
