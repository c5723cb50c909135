#pragma once

#include <optional>
#include <string>

namespace antiphase {

struct Gpu {
  std::string name;
  /// Of its memory.
  double bytes;
  /// Whether this build has the CUDA kernel.
  bool has_kernel;
};

/// The GPU that LibTorch would use, if there is one.
std::optional<Gpu> find_gpu();

/// Whether it was built with ANTIPHASE_CUDA.
bool has_cuda_build();

}  // namespace antiphase
