#pragma once

#include "antiphase/echo_canceller.hpp"
#include "echo/delay_finder.hpp"
#include "echo/drift_tracker.hpp"
#include "echo/path_learner.hpp"

namespace antiphase::echo {

/// Estimates the echo one frame at a time, and keeps the filter lined up with it as its delay jumps
/// or drifts. The filter does not run until an echo has been found.
class LinearCanceller {
 public:
  LinearCanceller(const EchoCancellerOptions& options, const Framing& framing);

  /// As `EchoCanceller::expect`.
  void expect(const ExpectedEcho& expected);
  /// Takes one hop of each signal, as [channel][time].
  void process(const float* references, const float* mics);

  /// The last frame's echo estimate, and what it leaves of the microphone.
  const Spectrum& echo(Index mic) const { return echoes_[mic]; }
  const Spectrum& error(Index mic) const { return errors_[mic]; }
  /// The samples from a reference to the start of its echo, once an echo has been found.
  std::optional<double> delay() const { return found_ ? std::optional(delay_) : std::nullopt; }
  double drift() const { return drift_.drift(); }
  FirMatrix taps() const;

  void visit(State& state) {
    state(references_, learners_, finder_, drift_, filter_, found_, on_hold_, delay_, alignment_);
  }

 private:
  PathLearner::Context context();
  bool can_follow(Index lag) const;
  /// Returns whether the filter must start afresh.
  bool follow_delay();
  void align(Index age);
  void move_to(double delay);

  Framing framing_;
  Index longest_delay_;
  Transform transform_;
  DelayFinder finder_;
  DriftTracker drift_;
  EchoFilter filter_;
  AlignedReferences references_;
  std::vector<PathLearner> learners_;
  Spectra heard_, echoes_, errors_;
  bool found_ = false;
  bool on_hold_ = false;  // whether a faint echo was found, and has faded since
  // In samples: the echo's first arrival, and the delay of the references that the filter sees.
  double delay_ = 0, alignment_ = 0;
};

}  // namespace antiphase::echo
