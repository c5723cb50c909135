#pragma once

#include <optional>

#include "antiphase/kernel/partitioned.hpp"

namespace antiphase::kernel {

/// Filters a stream through a fixed FIR matrix by FFT. Fastest when given whole blocks.
template <class T>
class Convolver {
 public:
  /// `block` is rounded up to a size that `Fft` takes.
  Convolver(const FirMatrix& filters, Index block);

  /// `count` frames of [time, input] to as many of [time, output], with no delay.
  void process(const T* in, Index count, T* out);

 private:
  Index inputs_, outputs_;
  Fft<T> fft_;
  PartitionedFilter<T> filter_;
  SpectrumHistory<T> history_;
};

/// Filters a frame at a time, for a loop whose next input depends on this output.
/// The first block of taps is applied directly, and the rest by FFT, a block ahead.
template <class T>
class LoopConvolver {
 public:
  explicit LoopConvolver(const FirMatrix& filters);

  /// One frame in, one frame out. Real-time safe.
  void process(const T* in, T* out);

 private:
  Simd<T> ops_ = simd<T>();
  Index inputs_, outputs_, block_, head_taps_, head_length_;
  Index time_ = 0;
  Buffer<T> head_;    // [output][tap, oldest first][input]
  Buffer<T> recent_;  // [2·block][input]
  Buffer<T> ahead_;   // [block][output], the tail's share of the current block
  std::optional<Convolver<T>> tail_;
};

}  // namespace antiphase::kernel
