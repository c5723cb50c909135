#pragma once

#include <torch/types.h>

#include "antiphase/plant/stage.hpp"

namespace antiphase {

/// An effect that acts on each sample apart. Write `formula` with an `auto` parameter: the CPU's
/// plant gives it a number, and a GPU's plant a tensor.
template <class Formula>
std::unique_ptr<Stage> make_pointwise_effect(const EffectContext& context, Formula formula) {
  struct Pointwise final : Stage {
    Pointwise(Index channels, Formula formula) : channels(channels), formula(std::move(formula)) {}

    void process(const double* input, double* output, Index frames, Index /*time*/) override {
      std::transform(input, input + frames * channels, output, formula);
    }
    TensorForm tensor_form() const override { return formula; }

    Index channels;
    Formula formula;
  };
  return std::make_unique<Pointwise>(context.channels, std::move(formula));
}

}  // namespace antiphase
