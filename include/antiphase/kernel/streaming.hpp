#pragma once

#include <span>
#include "kernel/fxlms.hpp"
#include "kernel/safeguards.hpp"

namespace antiphase::kernel {

/// McFxLMS or McFxNLMS for a real-time host: an echo canceller if `estimate` is the identity.
///
/// Give `process` the references as they come, play −y, and give `adapt` the errors that were
/// measured meanwhile. Signals are interleaved, as [frame, channel]. Calls may be of any length
/// within a block: the weights are held for `options.block` frames, and change once all their
/// errors are in. So a host with buffers of B frames sets the block to B.
///
/// The outputs are the textbook's while that is safe. Otherwise a bad sample counts as zero, a
/// block's step that would overshoot is shortened, and weights that make the error louder are
/// scaled down. See safeguards.hpp.
///
/// After construction, `process` and `adapt` neither allocate, lock nor throw, and no output
/// depends on a later frame. Once in each fold, of 64 frames or more, a call also does that fold's
/// FFTs.
template <class T>
class StreamingFilter {
 public:
  /// Throws `InputError` for sizes or rates that make no filter.
  explicit StreamingFilter(const FxlmsOptions& options);

  /// Returns false, and does nothing, if the sizes are not the same whole number of frames, or
  /// reach past the end of a block.
  bool process(std::span<const T> reference, std::span<T> output) noexcept;
  /// Returns false, and does nothing, for a part of a frame, or for frames that were not processed.
  bool adapt(std::span<const T> error) noexcept;

  /// These two allocate, so keep them off the audio thread. Call them between blocks.
  FirMatrix weights() const { return filter_.weights(); }
  void set_weights(const FirMatrix& weights);

 private:
  void end_block();

  Index references_, sources_, mics_, taps_, block_;
  Index processed_ = 0, adapted_ = 0;  // frames of the current block
  Fxlms<T> filter_;
  SampleGate<T> reference_gate_, error_gate_;
  std::optional<BlockStepLimit<T>> step_limit_;
  HarmWatch<T> harm_watch_;
  Buffer<T> x_, y_, e_;  // the current block, as [time][channel]
};

}  // namespace antiphase::kernel
