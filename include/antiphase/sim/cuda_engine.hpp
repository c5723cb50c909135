#pragma once

#include <functional>
#include "antiphase/kernel/cuda_batch.hpp"
#include "antiphase/sim/engine.hpp"

namespace antiphase {

/// What in a run the CUDA kernel does not cover. Empty if it covers all.
std::string cuda_kernel_gap(const FilterSpec& filter, const Scene& scene);

/// What runs a batch: `kernel::run_on_gpu`, or a stand-in.
template <class T>
using Launcher = std::function<void(const kernel::CudaBatch<T>&)>;

/// All runs in one launch for each chunk. `threads` pack and unpack the signals.
template <class T>
std::unique_ptr<Engine> make_batch_engine(const FilterSpec& filter, const Scene& scene,
                                          std::span<const double> steps, Index threads,
                                          Launcher<T> launcher);

}  // namespace antiphase
