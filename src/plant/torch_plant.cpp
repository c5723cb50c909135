#include "plant/torch_plant.hpp"

#include "antiphase/models/tensors.hpp"
#include "models/members.hpp"

namespace antiphase {

std::optional<TorchPlant> TorchPlant::of(const Scene& scene, const torch::TensorOptions& tensors) {
  Scene paths_alone = scene;
  paths_alone.loudspeaker.clear();
  if (!paths_alone.is_plain()) return std::nullopt;
  std::vector<Stage::TensorForm> effects;
  for (const auto& stage : scene.to_microphones().effect_stages(scene.rate)) {
    if (!effects.emplace_back(stage->tensor_form())) return std::nullopt;
  }
  return TorchPlant(scene.secondary, std::move(effects), tensors);
}

TorchPlant::TorchPlant(const FirMatrix& paths, std::vector<Stage::TensorForm> effects,
                       const torch::TensorOptions& tensors)
    : paths_(to_tensor(paths, tensors)), effects_(std::move(effects)) {}

torch::Tensor TorchPlant::respond(const torch::Tensor& output, const torch::Tensor& disturbance) {
  torch::Tensor emitted = outputs = extend(outputs, paths_.history(), output);
  for (const Stage::TensorForm& effect : effects_) emitted = effect(emitted);
  return disturbance - paths_(emitted);
}

}  // namespace antiphase
