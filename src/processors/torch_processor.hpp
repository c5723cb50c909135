#pragma once

#include "antiphase/adapt/adaptive_filter.hpp"
#include "processors/implementation.hpp"

namespace antiphase {

/// What the processors that hold an eager `AdaptiveFilter` share: its state, and the way between
/// signals and tensors.
class TorchProcessor : public Processor {
 public:
  LearntModel model(Index run) const override;
  bool learns_offline() const override { return filter_.learns_offline(); }
  void learn_offline(std::span<const Chunk> stretches, Index epochs) override;

  Snapshot save() const override { return filter_.snapshot(); }
  void load(const Snapshot& snapshot, std::span<const RecentSignals> recent) override;
  void settle(std::span<const RecentSignals> recent) override;
  void set_estimate(const FirMatrix& estimate, double uncertainty) override;

 protected:
  TorchProcessor(const Task& task, std::span<const double> steps);

  Index runs() const { return std::ssize(steps_); }
  /// One signal of every run, as [run, time, channel].
  torch::Tensor stacked(std::span<const Chunk> chunks, Signal Chunk::* signal,
                        std::optional<torch::Dtype> precision = {}) const;
  static std::vector<Response> responses(const torch::Tensor& errors, const torch::Tensor& outputs);

  FilterSpec spec_;
  const torch::TensorOptions tensors_;
  const std::vector<double> steps_;
  AdaptiveFilter filter_;

 private:
  bool has_new_estimate_ = false;
};

/// What one of a controller's `runs` has learnt.
LearntModel learnt_model(const Controller& controller, Index run, Index runs);

std::unique_ptr<Processor> make_autograd_processor(const Task& task, std::span<const double> steps);
std::unique_ptr<Processor> make_subband_processor(const Task& task, std::span<const double> steps);

}  // namespace antiphase
