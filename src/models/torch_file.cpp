#include "models/torch_file.hpp"

#include <torch/csrc/jit/serialization/export.h>
#include <torch/csrc/jit/serialization/pickler.h>
#include <torch/serialize.h>

#include "antiphase/core/error.hpp"
#include "antiphase/models/tensors.hpp"
#include "core/limits.hpp"

namespace antiphase {

std::string format_torch_file(const NamedArrays& arrays, bool float64) {
  c10::Dict<std::string, torch::Tensor> tensors;
  for (const auto& [name, array] : arrays)
    tensors.insert(name, to_tensor(array, float64 ? torch::kFloat64 : torch::kFloat32));
  // This is pickle_save without its type tags, which torch.load refuses by default.
  std::string pickle, archive;
  torch::jit::Pickler pickler([&](const char* bytes, size_t size) { pickle.append(bytes, size); },
                              nullptr, nullptr, nullptr, nullptr, false);
  pickler.protocol();
  pickler.pushIValue(tensors);
  pickler.stop();
  caffe2::serialize::PyTorchStreamWriter writer([&](const void* bytes, size_t size) {
    archive.append(static_cast<const char*>(bytes), size);
    return size;
  });
  torch::jit::writeArchiveAndTensors("data", pickle.data(), pickle.size(), pickler.tensorData(),
                                     writer);
  writer.writeEndOfFile();
  return archive;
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
