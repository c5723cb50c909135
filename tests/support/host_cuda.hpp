#pragma once

#include <barrier>
#include <cmath>
#include <deque>
#include <thread>
#include <vector>
#include "kernel/cuda_batch.hpp"

namespace antiphase::kernel {

// Just enough of CUDA to run the kernel's own source, with a host thread for each of a block's.
struct Dimension {
  unsigned x = 0;
};

struct HostBlock {
  explicit HostBlock(unsigned threads) : all(threads), lanes(2 * threads) {
    for (unsigned first = 0; first < threads; first += 32) warps.emplace_back(32);
  }

  std::barrier<> all;
  std::deque<std::barrier<>> warps;
  /// Shuffles alternate between two halves, so that one barrier serves each.
  std::vector<double> lanes;
};

inline thread_local Dimension threadIdx, blockIdx, blockDim;
inline thread_local HostBlock* host_block;
inline thread_local unsigned shuffles;

template <class T>
T shuffle_down(T value, unsigned offset) {
  double* lanes = &host_block->lanes[shuffles++ % 2 * blockDim.x];
  lanes[threadIdx.x] = value;
  host_block->warps[threadIdx.x / 32].arrive_and_wait();
  return threadIdx.x % 32 + offset < 32 ? static_cast<T>(lanes[threadIdx.x + offset]) : value;
}

}  // namespace antiphase::kernel

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
#define __device__
#define __syncthreads() host_block->all.arrive_and_wait()
#define __shfl_down_sync(mask, value, offset) shuffle_down(value, offset)
// NOLINTEND(bugprone-reserved-identifier)

#include "../../src/kernel/cuda/fxlms_block.cuh"

namespace antiphase::kernel {

/// `room` is the values of shared memory. Memory starts as NaN, so that a read before a write
/// shows.
template <class T>
void run_on_host_threads(const CudaBatch<T>& batch, unsigned threads, size_t room) {
  std::vector<T> scratch(batch.runs * batch.scratch_size(), NAN);
  for (unsigned run = 0; run < static_cast<unsigned>(batch.runs); ++run) {
    HostBlock block(threads);
    std::vector<T> shared(batch.shared_size(room), NAN);
    std::vector<std::jthread> team(threads);
    for (unsigned thread = 0; thread < threads; ++thread) {
      team[thread] = std::jthread([&, thread] {
        threadIdx = {thread};
        blockIdx = {run};
        blockDim = {threads};
        host_block = &block;
        FxlmsBlock<T>(batch, scratch.data(), shared.data(), shared.size()).run();
      });
    }
  }
}

}  // namespace antiphase::kernel
