#pragma once

#include <hwy/aligned_allocator.h>

#include <cstdint>
#include "antiphase/core/types.hpp"

namespace antiphase::kernel {

template <class T>
using Buffer = hwy::AlignedVector<T>;

/// The widest vector, in elements. Rows padded to a multiple of it suit every target.
inline constexpr Index kMaxLanes = 16;
inline constexpr Index kTriangleStep = 8;
/// The frames in a block of a Kalman filter's block-diagonal covariance. As many overlap in time.
inline constexpr Index kKalmanBlockFrames = 4;

/// One radix-2 or radix-4 pass of `Fft`.
template <class T>
struct FftPass {
  Index radix = 0;
  /// Whether outputs interleave by element. Later passes interleave whole vectors, which is free.
  bool by_element = false;
  /// [power 1 .. radix−1][real, imaginary][bins / radix]
  Buffer<T> twiddles;
};

/// A stretch of LMS for one output, with no secondary path.
template <class T>
struct LmsRun {
  /// Both `width` long and oldest first. The first `padding` entries are no weights.
  T* weights;
  const T* window;
  Index width, padding;
  /// How far the window, and the errors and outputs, move for each frame.
  Index window_step, signal_step;
  /// d going in and e coming out, and y.
  T *error, *output;
  /// `eps` is negative without normalisation.
  T step, eps, leak;
};

/// One microphone's Kalman filters in `kMaxLanes` bins. An entry is a real number for each bin, and
/// a complex one is the real parts and then the imaginary.
template <class T>
struct KalmanBins {
  Index unknowns;
  Index block;         ///< as in `KalmanOptions`
  const T* regressor;  ///< x, complex [n]
  const T* prior;      ///< what drifts into each variance at every frame, one number for all bins
  T* weights;          ///< h, complex [n]
  T* variances;        ///< the diagonal of P, [n]
  /// P below its diagonal by blocks and rows, complex. It still lacks the downdate by `gain`.
  T* lower;
  T* gain;     ///< u of the last frame, complex [n]
  T* scratch;  ///< complex [n]
};

/// The vector operations that all kernels are built from, for the best instruction set of this CPU.
/// Every length `n` is a multiple of `lanes`. A spectrum is `bins` real parts, then the imaginary.
template <class T>
struct Simd {
  const char* target;
  Index lanes;

  /// out[r] = Σᵢ rows[r·stride + i]·x[i], for r < count and i < n.
  void (*dots)(T* out, const T* rows, Index stride, Index count, const T* x, Index n);
  /// out[i] += Σᵣ gains[r]·rows[r·stride + i], for r < count and i < n.
  void (*add_scaled)(T* out, const T* rows, Index stride, Index count, const T* gains, Index n);
  /// out[i] += x[i]².
  void (*add_squares)(T* out, const T* x, Index n);
  /// out[i] += x[i] − leak·out[i].
  void (*add_leaking)(T* out, const T* x, T leak, Index n);
  /// P ← D(P − uuᵀ)D and then z = P·x, in one pass. P is symmetric, and row r holds only its first
  /// round_up(r + 1, `kTriangleStep`) entries. `n` is a multiple of that step.
  void (*downdate_and_apply)(T* p, const T* u, const T* d, const T* x, T* z, Index n);
  void (*run_lms)(const LmsRun<T>& run, Index frames);
  /// echo = Σ h·x, as one complex entry.
  void (*kalman_predict)(const KalmanBins<T>& bins, T* echo);
  /// Adds growth·|h|² and the prior to the variances, learns from `error` under `noise`, and scales
  /// h by `kept`.
  void (*kalman_update)(KalmanBins<T> bins, const T* error, const T* noise, T growth, T kept);

  /// out = (out if `add`) + Σᵣ aᵣ·bᵣ over spectra, where the aᵣ lie one after another.
  void (*spectral_sum)(T* out, bool add, const T* a, const T* const* b, Index count, Index bins);
  /// out = a·conj(b).
  void (*spectral_correlate)(T* out, const T* a, const T* b, Index bins);
  /// out = memory·out + a·conj(b). Returns Σ|out|².
  T (*spectral_average)(T* out, T memory, const T* a, const T* b, Index bins);
  void (*fft_pass)(const FftPass<T>& pass, const T* real, const T* imaginary, T* out, Index bins);
  void (*inverse_fft_pass)(const FftPass<T>& pass, const T* in, T* out, Index bins);
};

template <class T>
Simd<T> simd();
template <>
Simd<float> simd();
template <>
Simd<double> simd();

}  // namespace antiphase::kernel
