#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

torch::Tensor copy_of(const std::vector<double>& values, torch::IntArrayRef shape,
                      const torch::TensorOptions& options) {
  const torch::Tensor tensor = torch::empty(shape, torch::kFloat64);
  std::ranges::copy(values, tensor.data_ptr<double>());
  return tensor.to(options);
}

}  // namespace

torch::Tensor to_tensor(const Array& array, const torch::TensorOptions& options) {
  return copy_of(array.values, array.shape, options);
}

torch::Tensor to_tensor(const Signal& signal, const torch::TensorOptions& options) {
  return copy_of(signal.values, {signal.frames, signal.channels}, options);
}

torch::Tensor to_tensor(const FirMatrix& filters, const torch::TensorOptions& options) {
  return copy_of(filters.values, {filters.outputs, filters.inputs, filters.taps}, options);
}

torch::Tensor flatten_runs(const std::vector<torch::Tensor>& tensors) {
  std::vector<torch::Tensor> rows = tensors;
  for (torch::Tensor& row : rows) row = row.flatten(1);
  return rows.size() == 1 ? rows[0] : torch::cat(rows, 1);
}

Array to_array(const torch::Tensor& tensor) {
  const torch::Tensor host = tensor.detach().to(torch::kCPU, torch::kFloat64).contiguous();
  const double* values = host.const_data_ptr<double>();
  return {host.sizes().vec(), {values, values + host.numel()}};
}

Signal to_signal(const torch::Tensor& tensor) {
  Signal signal(tensor.size(0), tensor.size(1));
  signal.values = to_array(tensor).values;
  return signal;
}

FirMatrix to_filters(const torch::Tensor& tensor) {
  FirMatrix filters(tensor.size(0), tensor.size(1), tensor.size(2));
  filters.values = to_array(tensor).values;
  return filters;
}

}  // namespace antiphase
