#pragma once

#include <vector>

#include "dsp/fft.hpp"

/// The two halves of uniformly partitioned overlap-save convolution. A block is `fft.bins()`
/// samples.
namespace antiphase::kernel {

/// The spectra of a signal's recent frames. A frame is a block and the block before it.
template <class T>
class SpectrumHistory {
 public:
  SpectrumHistory(Index channels, Index depth, Index block);

  /// How many frames the current block holds so far.
  Index filled() const { return filled_; }
  /// Adds as many of `count` [time, channel] frames as fit in the current block, or in a new one if
  /// that is full, and returns how many. Samples still to come count as zero.
  /// Unless `transform`, the newest spectrum is stale until the block is full.
  Index append(Fft<T>& fft, const T* frames, Index count, bool transform = true);

  /// The samples of the current block.
  const T* block(Index channel) const { return &frames_[(2 * channel + 1) * block_]; }
  /// One channel's spectra, newest first.
  const T* const* spectra(Index channel) const { return &newest_first_[channel * depth_]; }

 private:
  void begin_block();

  Index channels_, depth_, block_;
  Index filled_ = 0;
  Buffer<T> frames_;   // [channel][2·block]
  Buffer<T> storage_;  // [channel][depth][2·block]
  std::vector<T*> newest_first_;
};

/// A matrix of FIR filters, each cut into partitions of one block and transformed.
template <class T>
class PartitionedFilter {
 public:
  PartitionedFilter(Fft<T>& fft, const FirMatrix& filters);

  Index partitions() const { return partitions_; }
  /// Replaces one partition with a block of taps.
  void set(Fft<T>& fft, Index output, Index input, Index partition, const T* taps);

  /// One output over the current block of `history`. The result lasts until the next call.
  const T* apply(Fft<T>& fft, Index output, const SpectrumHistory<T>& history);
  /// The same for a single filter of the matrix, on any one channel.
  const T* apply_one(Fft<T>& fft, Index output, Index input, const SpectrumHistory<T>& history,
                     Index channel);

 private:
  T* spectrum(Index output, Index input, Index partition) {
    return &spectra_[((output * inputs_ + input) * partitions_ + partition) * 2 * block_];
  }

  const T* sum_as_samples(Fft<T>& fft);

  Index inputs_, partitions_, block_;
  Buffer<T> spectra_, sum_, frame_;
};

}  // namespace antiphase::kernel
