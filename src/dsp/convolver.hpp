#pragma once

#include <optional>

#include "dsp/partitioned.hpp"

namespace antiphase::kernel {

/// Filters a stream through a fixed FIR matrix by FFT. Fastest when given whole blocks.
template <class T>
class Convolver {
 public:
  /// `block` is rounded up to a size that `Fft` takes.
  Convolver(const FirMatrix& filters, Index block);

  /// `count` frames of [time, input] to as many of [time, output], with no delay. `Sample` is `T`
  /// or double.
  template <class Sample>
  void process(const Sample* in, Index count, Sample* out);
  Index block() const { return fft_.bins(); }

 private:
  Index inputs_, outputs_;
  Fft<T> fft_;
  PartitionedFilter<T> filter_;
  SpectrumHistory<T> history_;
  Buffer<T> narrowed_;
};

/// Filters a frame at a time, for a loop whose next input depends on this output.
/// The first block of taps is applied directly, and the rest by FFT, a block ahead.
template <class T>
class LoopConvolver {
 public:
  explicit LoopConvolver(const FirMatrix& filters);

  /// As `Convolver::process`, at the same cost for each frame however few come. Real-time safe.
  template <class Sample>
  void process(const Sample* in, Index count, Sample* out);
  Index block() const { return block_; }

 private:
  Simd<T> ops_ = simd<T>();
  Index inputs_, outputs_, block_, head_taps_, head_length_;
  Index time_ = 0;
  Buffer<T> head_;    // [output][tap, oldest first][input]
  Buffer<T> recent_;  // [2·block][input]
  Buffer<T> ahead_;   // [block][output], the tail's share of the current block
  Buffer<T> sums_;    // [output], the head's share of one frame
  std::optional<Convolver<T>> tail_;
};

}  // namespace antiphase::kernel
