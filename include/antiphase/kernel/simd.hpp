#pragma once

#include <hwy/aligned_allocator.h>

#include "antiphase/core/types.hpp"

namespace antiphase::kernel {

template <class T>
using Buffer = hwy::AlignedVector<T>;

/// The widest vector, in elements. Rows padded to a multiple of it suit every target.
inline constexpr Index kMaxLanes = 16;

/// One radix-2 or radix-4 pass of `Fft`.
template <class T>
struct FftPass {
  Index radix = 0;
  /// Whether outputs interleave by element. Later passes interleave whole vectors, which is free.
  bool by_element = false;
  /// [power 1 .. radix−1][real, imaginary][bins / radix]
  Buffer<T> twiddles;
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
  /// p[r][i] = (p[r][i] − u[r]·u[i])·d[r]·d[i], for r < count and i < n, with rows n apart.
  void (*downdate)(T* p, Index count, const T* u, const T* d, Index n);

  /// out = (out if `add`) + Σᵣ aᵣ·bᵣ over spectra, where the aᵣ lie one after another.
  void (*spectral_sum)(T* out, bool add, const T* a, const T* const* b, Index count, Index bins);
  /// out = a·conj(b).
  void (*spectral_correlate)(T* out, const T* a, const T* b, Index bins);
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
