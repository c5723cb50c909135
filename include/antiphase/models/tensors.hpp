#pragma once

#include <torch/types.h>

#include "antiphase/core/types.hpp"

namespace antiphase {

torch::Tensor to_tensor(const Array& array, const torch::TensorOptions& options);
/// [time, channel]
torch::Tensor to_tensor(const Signal& signal, const torch::TensorOptions& options);
/// [output, input, tap]
torch::Tensor to_tensor(const FirMatrix& filters, const torch::TensorOptions& options);

Array to_array(const torch::Tensor& tensor);
Signal to_signal(const torch::Tensor& tensor);
FirMatrix to_filters(const torch::Tensor& tensor);

/// Tensors that start with the run axis, side by side as [run, value].
torch::Tensor flatten_runs(const std::vector<torch::Tensor>& tensors);

/// One value for each run, shaped to multiply `like`.
inline torch::Tensor per_run(const torch::Tensor& values, const torch::Tensor& like) {
  std::vector<Index> shape(like.dim(), 1);
  shape[0] = -1;
  return values.view(shape);
}

/// `signal.narrow(1, start, count)` for [run, time, channel], at half the dispatch cost.
inline torch::Tensor frames(const torch::Tensor& signal, Index start, Index count) {
  return signal.as_strided({signal.size(0), count, signal.size(2)}, signal.strides(),
                           signal.storage_offset() + start * signal.stride(1));
}

/// The last `count` frames of [run, time, channel].
inline torch::Tensor last_frames(const torch::Tensor& signal, Index count) {
  return signal.size(1) == count ? signal : signal.narrow(1, signal.size(1) - count, count);
}

}  // namespace antiphase
