#include "models/expansion.hpp"

namespace antiphase {

Expansion::Expansion(std::shared_ptr<Features> features, const ModelContext& context)
    : features_(register_module("features", std::move(features))),
      fir_(register_module(
          "fir", std::make_shared<Fir>(context.runs, context.references + features_->count,
                                       context.sources, context.taps, context.tensors))) {
  const std::vector<double>& levels = context.levels.reference;
  const double scale = 0.4 * std::sqrt(energy(levels) / static_cast<double>(features_->count));
  levels_ =
      register_buffer("levels", to_tensor(Array{{std::ssize(levels)}, levels}, context.tensors));
  scale_ = register_buffer("scale", torch::full({1}, scale, context.tensors));
}

torch::Tensor Expansion::forward(const torch::Tensor& window) {
  const torch::Tensor features = features_->forward(window / levels_) * scale_;
  return fir_->forward(torch::cat({last_frames(window, features.size(1)), features}, 2));
}

std::vector<ParameterGroup> Expansion::groups() const {
  std::vector<ParameterGroup> all{{.tensors = fir_->parameters(), .prior = 10, .headroom = 2}};
  if (!features_->parameters().empty())
    all.push_back(
        {.tensors = features_->parameters(), .are_gains = false, .prior = 0.1, .headroom = 2});
  return all;
}

}  // namespace antiphase
