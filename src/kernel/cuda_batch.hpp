#pragma once

#include <cstddef>
#include "simd/scalar_rules.hpp"

namespace antiphase::kernel {

/// One chunk of McFxLMS and its plant for many runs, as the CUDA kernel takes it. A launch starts
/// from and ends in what the textbook loop would hold: the weights and the latest signals.
/// Every filter has its oldest tap first.
struct CudaSizes {
  /// Outputs that a thread keeps in registers. An odd count keeps a warp off bank conflicts.
  static constexpr int kTile = 7;
  /// Samples between folds.
  static constexpr int kFold = 8 * kTile;

  int runs, references, sources, mics, taps, estimate_taps, path_taps, block, frames;

  /// The age at which a coefficient is final, and how many are pending at most.
  ANTIPHASE_HOST_DEVICE int delay() const { return estimate_taps + block - 2; }
  ANTIPHASE_HOST_DEVICE int span() const { return delay() + kFold; }

  /// A row of the references has `past` frames before the chunk, and spare ones after it.
  ANTIPHASE_HOST_DEVICE int past() const { return taps + span(); }
  ANTIPHASE_HOST_DEVICE size_t reference_row() const { return past() + frames + kFold; }

  /// Values that one run has of each kind.
  ANTIPHASE_HOST_DEVICE size_t reference_size() const { return references * reference_row(); }
  ANTIPHASE_HOST_DEVICE size_t error_size() const { return static_cast<size_t>(frames) * mics; }
  ANTIPHASE_HOST_DEVICE size_t output_size() const {
    return static_cast<size_t>(path_taps - 1 + frames) * sources;
  }
  ANTIPHASE_HOST_DEVICE size_t weight_size() const {
    return static_cast<size_t>(sources) * references * taps;
  }
  /// What the time loop works on at every sample.
  ANTIPHASE_HOST_DEVICE size_t state_size() const {
    return span() +
           static_cast<size_t>(sources) * (span() + path_taps - 1 + kFold + references * kFold) +
           static_cast<size_t>(block) * mics;
  }
  /// The normaliser's powers and factors, and then room for the state.
  ANTIPHASE_HOST_DEVICE size_t power_row() const { return taps - 1 + frames + kTile; }
  ANTIPHASE_HOST_DEVICE size_t scratch_size() const {
    return mics * power_row() + error_size() + state_size();
  }

  /// How much of the state, and then of the weights, fits in `room` values of shared memory.
  size_t shared_size(size_t room) const {
    if (state_size() + weight_size() <= room) return state_size() + weight_size();
    return state_size() <= room ? state_size() : 0;
  }
};

template <class T>
struct CudaBatch : CudaSizes {
  bool normalized;
  double eps, l2;
  const double* steps;  ///< [run]
  const T* estimate;    ///< Ŝ as [mic][source][tap]
  const T* path;        ///< S as [mic][tap][source]
  const T* reference;   ///< [run][reference][reference_row]
  T* error;             ///< [run][time][mic]: d going in, and e coming out
  T* output;            ///< [run][path_taps − 1 + time][source], whose first frames go in
  T* weights;           ///< [run][source][reference][tap]
};

/// Runs a batch that is in host memory on the GPU.
/// Only a build with ANTIPHASE_CUDA has it.
template <class T>
void run_on_gpu(const CudaBatch<T>& batch);

}  // namespace antiphase::kernel
