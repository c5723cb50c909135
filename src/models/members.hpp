#pragma once

#include <torch/nn/module.h>

#include "antiphase/core/snapshot.hpp"

namespace antiphase {

/// A module's parameters and buffers, each under `prefix` and its own name.
void save_module(const torch::nn::Module& module, const std::string& prefix, NamedArrays& arrays);
/// Refuses arrays that are missing or have another shape.
void load_module(const torch::nn::Module& module, const std::string& prefix,
                 const NamedArrays& arrays);

/// Saves the last `count` frames of a history [run, time, channel], if it has begun.
void save_history(const torch::Tensor& signal, Index count, const std::string& name,
                  NamedArrays& arrays);
/// The saved history, or an undefined tensor.
torch::Tensor load_history(const NamedArrays& arrays, const std::string& name,
                           const torch::TensorOptions& options);

/// `more` after the last `count` frames of `history`, which is silence while it is undefined.
torch::Tensor extend(const torch::Tensor& history, Index count, const torch::Tensor& more);

}  // namespace antiphase
