#include <cuda_runtime.h>
#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include "kernel/cuda/fxlms_block.cuh"

namespace antiphase::kernel {
namespace {

constexpr int kMostThreads = 512;

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                             cudaGetErrorString(status));
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t size, const T* host = nullptr) : bytes_(size * sizeof(T)) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, bytes_), "allocate a batch");
    memory_.reset(memory);
    if (host != nullptr)
      check(cudaMemcpy(memory, host, bytes_, cudaMemcpyHostToDevice), "copy to the GPU");
  }

  T* get() const { return memory_.get(); }

  /// Copies it out, and frees it. The destructor frees only what an exception has left.
  void release(T* host = nullptr) {
    if (host != nullptr)
      check(cudaMemcpy(host, get(), bytes_, cudaMemcpyDeviceToHost), "copy from the GPU");
    check(cudaFree(memory_.release()), "free a batch");
  }

 private:
  size_t bytes_;
  std::unique_ptr<T, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

template <class T>
__global__ void __launch_bounds__(kMostThreads, 1)
    fxlms_kernel(CudaBatch<T> batch, T* scratch, size_t shared_size) {
  extern __shared__ double shared[];
  FxlmsBlock<T>(batch, scratch, reinterpret_cast<T*>(shared), shared_size).run();
}

template <class T>
void launch(const CudaBatch<T>& batch, T* scratch) {
  int device = 0, room = 0;
  check(cudaGetDevice(&device), "find the GPU");
  check(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "ask for the size of shared memory");
  check(cudaFuncSetAttribute(fxlms_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, room),
        "reserve shared memory");
  const size_t shared_size = batch.shared_size(room / sizeof(T));
  const int threads =
      std::clamp(kWarp * std::max(batch.sources, batch.mics), 4 * kWarp, kMostThreads);

  fxlms_kernel<T><<<batch.runs, threads, shared_size * sizeof(T)>>>(batch, scratch, shared_size);
  check(cudaGetLastError(), "launch the kernel");
  check(cudaDeviceSynchronize(), "run the kernel");
}

}  // namespace

template <class T>
void run_on_gpu(const CudaBatch<T>& batch) {
  const size_t runs = batch.runs, paths = static_cast<size_t>(batch.mics) * batch.sources;
  DeviceArray<double> steps(runs, batch.steps);
  DeviceArray<T> estimate(paths * batch.estimate_taps, batch.estimate);
  DeviceArray<T> path(paths * batch.path_taps, batch.path);
  DeviceArray<T> reference(runs * batch.reference_size(), batch.reference);
  DeviceArray<T> error(runs * batch.error_size(), batch.error);
  DeviceArray<T> output(runs * batch.output_size(), batch.output);
  DeviceArray<T> weights(runs * batch.weight_size(), batch.weights);
  DeviceArray<T> scratch(runs * batch.scratch_size());

  launch<T>({batch, batch.normalized, batch.eps, batch.l2, steps.get(), estimate.get(), path.get(),
             reference.get(), error.get(), output.get(), weights.get()},
            scratch.get());
  error.release(batch.error);
  output.release(batch.output);
  weights.release(batch.weights);
  steps.release();
  for (DeviceArray<T>* array : {&estimate, &path, &reference, &scratch}) array->release();
}

template void run_on_gpu(const CudaBatch<float>&);
template void run_on_gpu(const CudaBatch<double>&);

}  // namespace antiphase::kernel
