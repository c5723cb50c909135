// What a build without ANTIPHASE_CUDA has in place of gpu_cuda.cpp.
#include <torch/cuda.h>
#include "processors/cuda_kernel.hpp"
#include "processors/gpu.hpp"
#include "processors/replay.hpp"

namespace antiphase {

bool has_cuda_build() { return false; }

// Autograd still runs on a CUDA build of LibTorch. The card cannot be asked, so it is taken to be
// small.
std::optional<Gpu> find_gpu() {
  if (!torch::cuda::is_available()) return std::nullopt;
  return Gpu{"GPU", 4e9, false};
}

std::function<void()> replayed(std::function<void()> work, c10::Device /*device*/) { return work; }

std::unique_ptr<Processor> make_cuda_processor(const Task& /*task*/,
                                               std::span<const double> /*steps*/) {
  throw std::logic_error("This build has no CUDA kernel.");
}

}  // namespace antiphase
