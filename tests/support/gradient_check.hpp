#pragma once

#include <torch/autograd.h>

#include <functional>

#include "antiphase/models/tensors.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

/// How far autograd's gradient of `cost` is from central differences, relative to its largest
/// entry. Of a large parameter, about 60 entries are tried.
inline double gradient_error(const std::function<torch::Tensor()>& cost,
                             const std::vector<torch::Tensor>& parameters) {
  constexpr double kNudge = 1e-6;
  const std::vector<torch::Tensor> gradients =
      torch::autograd::grad({cost()}, parameters, {}, std::nullopt, false, true);
  std::vector<double> automatic, numeric;
  for (size_t p = 0; p < parameters.size(); ++p) {
    auto* values = parameters[p].data_ptr<double>();
    for (Index i = 0; i < parameters[p].numel(); i += (parameters[p].numel() / 60) | 1) {
      const auto cost_at = [&](double value) {
        const double kept = std::exchange(values[i], value);
        const auto result = cost().item<double>();
        values[i] = kept;
        return result;
      };
      numeric.push_back((cost_at(values[i] + kNudge) - cost_at(values[i] - kNudge)) / (2 * kNudge));
      automatic.push_back(gradients[p].defined() ? gradients[p].flatten()[i].item<double>() : 0);
    }
  }
  return relative_error(automatic, numeric);
}

}  // namespace antiphase::test
