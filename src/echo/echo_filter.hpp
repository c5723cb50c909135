#pragma once

#include "echo/transform.hpp"
#include "kernel/kalman.hpp"

namespace antiphase::echo {

/// The `kalman` optimizer's filter, with the recent frames of the references that it works on. A
/// frame's age counts back from the newest, so the filter can also learn from the recent past.
class EchoFilter {
 public:
  /// `options.prior` gives only the size. Ages run up to `oldest`.
  EchoFilter(const kernel::KalmanOptions& options, Index oldest);

  /// How many frames of the references are kept.
  Index history() const { return history_; }
  Index frames() const { return frames_; }
  Index references() const { return references_; }
  Index mics() const { return mics_; }

  /// Takes one frame of the delayed references.
  void push(const Spectra& references);
  /// Estimates the echo in one microphone's frame of the given age.
  void predict(Index mic, Index age, const Spectrum& heard, Spectrum& echo);
  /// Learns from the frame that was predicted last. `floor` is added to the observation noise.
  void learn(Index mic, Index age, float floor);

  /// Raises the uncertainty of one microphone's path to `prior`, as [frame, oldest
  /// first][reference].
  void reopen(Index mic, std::span<const double> prior) { kalman_.reopen(mic, prior); }
  /// Keeps the paths in place while the references' delay grows by `frames` frames.
  void shift(Index frames);
  /// Forgets one microphone's paths and their uncertainty.
  void clear(Index mic);
  /// The earliest frame in which the paths of some reference have their most energy.
  Index first_peak() const;

  /// The weights of one frame of a path. Frame 0 meets the newest references.
  void get(Index mic, Index reference, Index frame, Spectrum& weights) const;

  void visit(State& state) { state(kalman_.state(), kalman_.prior_drift(), ring_, weights_, end_); }

 private:
  kernel::KalmanFrame<float> frame(Index age);
  Index weight_at(Index mic, Index reference, Index frame) const;

  kernel::Kalman<float> kalman_;
  Index groups_, references_, mics_, frames_, history_;
  // [group][frame, oldest first][reference][re, im][lane]. The frames run twice, so that every
  // regressor is in one piece.
  Floats ring_;
  Floats weights_;  // [group][mic][frame, oldest first][reference][re, im][lane]
  Floats signal_;   // [group][re, im][lane]
  Index end_ = 0;
};

}  // namespace antiphase::echo
