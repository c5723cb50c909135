#pragma once

#include "antiphase/adapt/adaptive_filter.hpp"
#include "antiphase/adapt/fused_loop.hpp"
#include "antiphase/sim/engine.hpp"

namespace antiphase {

/// What the engines on `AdaptiveFilter` share: the filter, and the way to and from tensors.
class TorchEngine : public Engine {
 public:
  FirMatrix weights(Index run) const override;
  std::vector<FuzzySystem> fuzzy_systems(Index run) const override {
    return filter_.controller().fuzzy_systems(run);
  }
  NamedArrays parameters(Index run) const override;
  bool learns_offline() const override { return offline_; }
  void learn_offline(std::span<const Chunk> stretches, Index epochs) override;
  void freeze() override {
    filter_.freeze();
    fused_.reset();
  }
  Snapshot snapshot() const override;
  void restore(const Snapshot& snapshot) override;

 protected:
  TorchEngine(const FilterSpec& spec, std::span<const double> steps, const Backend& backend);

  const torch::TensorOptions& tensors() const { return tensors_; }
  AdaptiveFilter& filter() { return filter_; }
  /// Whether the kernel takes the steps, and its outputs for the next stretch, where e = d − y.
  bool is_fused() const { return fused_ != nullptr; }
  torch::Tensor run_fused(const torch::Tensor& reference, const torch::Tensor& target);

  /// One signal of every run, as [run, time, channel].
  torch::Tensor stacked(std::span<const Chunk> chunks, Signal Chunk::* signal,
                        std::optional<torch::Dtype> precision = {}) const;
  static std::vector<Response> responses(const torch::Tensor& errors, const torch::Tensor& outputs);

 private:
  torch::TensorOptions tensors_;
  AdaptiveFilter filter_;
  Index runs_;
  bool offline_;
  std::unique_ptr<FusedLoop> fused_;
  torch::Tensor fused_window_;
};

std::unique_ptr<Engine> make_subband_engine(const FilterSpec& filter, std::span<const double> steps,
                                            const Backend& backend);

}  // namespace antiphase
