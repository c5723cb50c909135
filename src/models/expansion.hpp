#pragma once

#include "antiphase/models/fir.hpp"
#include "antiphase/models/model_type.hpp"

namespace antiphase {

/// Non-linear functions of the latest references. Silence must give silence.
class Features : public torch::nn::Module {
 public:
  Features(Index count, Index history) : count(count), history(history) {}

  /// References of unit power, [run, history + T, reference], to [run, T, count].
  virtual torch::Tensor forward(const torch::Tensor& window) = 0;

  const Index count, history;
};

/// One FIR filter over the references and their features. It starts at zero, and the features
/// carry less power than the references, so that the step of a linear filter suits it.
class Expansion : public Controller, public StateInTensors {
 public:
  Expansion(std::shared_ptr<Features> features, const ModelContext& context);

  torch::Tensor forward(const torch::Tensor& window) override;
  Index history() const override { return fir_->history() + features_->history; }
  torch::Tensor taps() const override { return fir_->taps().narrow(2, 0, levels_.size(0)); }
  torch::Tensor weights() const override { return fir_->weights(); }
  std::vector<ParameterGroup> groups() const override;

  static Index count_weights(Index features, const ModelSizes& sizes) {
    return (sizes.references + features) * sizes.sources * sizes.taps;
  }

 private:
  std::shared_ptr<Features> features_;
  std::shared_ptr<Fir> fir_;
  torch::Tensor levels_, scale_;
};

}  // namespace antiphase
