#pragma once

#include <memory>
#include <span>

#include "antiphase/core/error.hpp"
#include "antiphase/kernel/fxlms_options.hpp"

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
/// scaled down. docs/library.md says when.
///
/// After construction, `process` and `adapt` neither allocate, lock nor throw, and no output
/// depends on a later frame. Once in each fold, of 64 frames or more, a call also does that fold's
/// FFTs.
template <class T>
class StreamingFilter {
 public:
  /// Throws `InputError` for sizes or rates that make no filter.
  explicit StreamingFilter(const FxlmsOptions& options);
  StreamingFilter(const StreamingFilter& other);
  StreamingFilter(StreamingFilter&& other) noexcept;
  StreamingFilter& operator=(StreamingFilter other) noexcept;
  ~StreamingFilter();

  /// Returns false, and does nothing, if the sizes are not the same whole number of frames, or
  /// reach past the end of a block.
  bool process(std::span<const T> reference, std::span<T> output) noexcept;
  /// Returns false, and does nothing, for a part of a frame, or for frames that were not processed.
  bool adapt(std::span<const T> error) noexcept;

  /// These two allocate, so keep them off the audio thread. Call them between blocks.
  FirMatrix weights() const;
  void set_weights(const FirMatrix& weights);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace antiphase::kernel
