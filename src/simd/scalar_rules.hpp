#pragma once

#include <cstdint>

namespace antiphase::kernel {

// The scalar rules of McFxLMS, which the CPU and the CUDA kernels share.
#ifdef __CUDACC__
#define ANTIPHASE_HOST_DEVICE __host__ __device__
#else
#define ANTIPHASE_HOST_DEVICE
#endif

/// McFxNLMS's 1/(ε + Σ‖x′‖²). With no signal there is no gradient, whatever ε is.
template <class T>
ANTIPHASE_HOST_DEVICE T normalizing_factor(T energy, T eps) {
  return energy > 0 ? 1 / (eps + energy) : 0;
}

/// The share of the weights that ½·l2·‖w‖² takes in a step over `samples` samples.
ANTIPHASE_HOST_DEVICE inline double leakage(double step, double l2, std::int64_t samples) {
  return step * l2 * static_cast<double>(samples);
}

/// A sliding sum keeps the rounding errors of its loudest moment. So it is recomputed once the
/// energy has fallen 32-fold, and also after 16 window lengths.
template <class T>
struct SlidingSumWatch {
  T peak = 0;
  std::int64_t age = 0;

  /// Call it once for each slide.
  ANTIPHASE_HOST_DEVICE bool is_stale(T energy, std::int64_t window) {
    peak = energy > peak ? energy : peak;
    return ++age >= 16 * window || 32 * energy < peak;
  }
};

}  // namespace antiphase::kernel
