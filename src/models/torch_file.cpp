#include "antiphase/models/torch_file.hpp"

#include <torch/serialize.h>

#include "antiphase/core/error.hpp"
#include "antiphase/core/limits.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

std::string format_torch_file(const NamedArrays& arrays, bool float64) {
  c10::Dict<std::string, torch::Tensor> tensors;
  for (const auto& [name, array] : arrays)
    tensors.insert(name, to_tensor(array, float64 ? torch::kFloat64 : torch::kFloat32));
  const std::vector<char> bytes = torch::pickle_save(tensors);
  return {bytes.begin(), bytes.end()};
}

NamedArrays parse_torch_file(const std::string& name, const std::string& bytes) {
  NamedArrays arrays;
  try {
    for (const auto& entry : torch::pickle_load({bytes.begin(), bytes.end()}).toGenericDict()) {
      const torch::Tensor& tensor = entry.value().toTensor();
      TORCH_CHECK(tensor.numel() <= limits::kArrayValues && !tensor.is_complex() &&
                  tensor.isfinite().all().item<bool>());
      arrays[entry.key().toStringRef()] = to_array(tensor);
    }
  } catch (const std::exception&) {
    refuse(
        "{} is no plain dict of real, finite tensors. Use a weights.pt that Antiphase wrote, or "
        "torch.save(dict(...)).",
        name);
  }
  return arrays;
}

}  // namespace antiphase
