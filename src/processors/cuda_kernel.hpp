#pragma once

#include <functional>

#include "kernel/cuda_batch.hpp"
#include "processors/implementation.hpp"

namespace antiphase {

/// What runs a batch: `kernel::run_on_gpu`, or a stand-in.
template <class T>
using Launcher = std::function<void(const kernel::CudaBatch<T>&)>;

/// All runs, plant included, in one launch for each chunk.
template <class T>
std::unique_ptr<Processor> make_batch_processor(const Task& task, std::span<const double> steps,
                                                Launcher<T> launcher);

/// The same on the GPU. Only a build with ANTIPHASE_CUDA has it.
std::unique_ptr<Processor> make_cuda_processor(const Task& task, std::span<const double> steps);

Implementation cuda_kernel();

}  // namespace antiphase
