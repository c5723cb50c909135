#include "adapt/filter_spec.hpp"

namespace antiphase {

std::vector<std::string> FilterSpec::features() const {
  std::vector<std::string> names{"the model " + model.name(), "the loss " + loss.name(),
                                 "the optimizer " + optimizer.name()};
  for (const auto& regularizer : regularizers)
    names.push_back("the regularizer " + regularizer.name());
  for (const auto& [present, name] : {std::pair{!estimate.is_identity(), "a secondary path"},
                                      {block > 1, "blocks"},
                                      {eps.has_value(), "normalisation"},
                                      {!mic_weights.empty(), "microphone weights"},
                                      {weighting.has_value(), "a weighting"},
                                      {schedule.has_value(), "a schedule"},
                                      {clip.has_value(), "clipping"},
                                      {saturation.has_value(), "saturation in the estimate"},
                                      {tracking != nullptr, "tracking of the echo"},
                                      {modelling != nullptr, "online modelling"}}) {
    if (present) names.emplace_back(name);
  }
  return names;
}

}  // namespace antiphase
