// All that needs a CUDA build of LibTorch.
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/cuda.h>
#include "processors/cuda_kernel.hpp"
#include "processors/gpu.hpp"
#include "processors/replay.hpp"

namespace antiphase {

bool has_cuda_build() { return true; }

std::optional<Gpu> find_gpu() {
  if (!torch::cuda::is_available()) return std::nullopt;
  const cudaDeviceProp& card = *at::cuda::getCurrentDeviceProperties();
  return Gpu{card.name, static_cast<double>(card.totalGlobalMem), true};
}

// A graph cannot be recorded on the default stream. The warm-up shares its stream, so that cuBLAS
// and cuFFT have their workspaces by then. A graph takes its memory from a pool of its own.
std::function<void()> replayed(std::function<void()> work, c10::Device device) {
  if (!device.is_cuda()) return work;
  return [work = std::move(work), stream = c10::cuda::getStreamFromPool(),
          graph = std::make_shared<at::cuda::CUDAGraph>(), calls = Index{0}]() mutable {
    torch::cuda::synchronize();
    const c10::cuda::CUDAStreamGuard guard(stream);
    // What earlier batches left in the cache cannot be freed while a graph is being recorded.
    if (++calls == 2) c10::cuda::CUDACachingAllocator::emptyCache();
    if (calls == 2) graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    if (calls <= 2) work();
    if (calls == 2) graph->capture_end();
    if (calls >= 2) graph->replay();
    stream.synchronize();
  };
}

std::unique_ptr<Processor> make_cuda_processor(const Task& task, std::span<const double> steps) {
  // The kernel allocates for itself, so LibTorch must let go of what it has cached.
  c10::cuda::CUDACachingAllocator::emptyCache();
  return task.backend.float64
             ? make_batch_processor<double>(task, steps, kernel::run_on_gpu<double>)
             : make_batch_processor<float>(task, steps, kernel::run_on_gpu<float>);
}

}  // namespace antiphase
