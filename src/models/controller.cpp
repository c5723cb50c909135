#include "antiphase/models/controller.hpp"

namespace antiphase {

torch::Tensor Controller::weights() const {
  std::vector<torch::Tensor> parts = parameters();
  for (torch::Tensor& part : parts) part = part.flatten(1);
  return parts.size() == 1 ? parts[0] : torch::cat(parts, 1);
}

}  // namespace antiphase
