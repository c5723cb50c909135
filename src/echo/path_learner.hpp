#pragma once

#include "echo/aligned_references.hpp"
#include "echo/coherence.hpp"
#include "echo/echo_filter.hpp"

namespace antiphase::echo {

/// Runs the filter for one microphone, and decides when it learns and when it must doubt what it
/// has learnt.
///
/// A Kalman filter learns as much from hiss as from speech, and a muted loudspeaker teaches it with
/// confidence that there is no echo. So it rests while the references are silent, and it is
/// reopened whenever its error is coherent with them: its variances rise to the level of that
/// error. It then learns again from the recent frames, which makes up for the time that the
/// evidence took.
class PathLearner {
 public:
  /// What a learner works on for one frame.
  struct Context {
    EchoFilter& filter;
    const AlignedReferences& references;
    /// The frames of the filter that come before the echo's first arrival.
    Index lead;
  };

  /// How many past frames can be learnt again.
  static Index replayed_frames(const Framing& framing);

  PathLearner(const Framing& framing, Index mic, Index references, Index frames);

  /// Takes one hop of the microphone, and returns its frame.
  const Spectrum& push(const float* samples, Transform& transform);
  /// Estimates that frame's echo and what it leaves. Returns whether the filter learnt from it.
  bool cancel(const Context& context, Spectrum& echo, Spectrum& error);
  /// In place of `cancel`, while no echo has been found.
  void skip() { error_level_.push(level_.at(0)); }

  /// Forgets the path, and learns it anew from the recent frames.
  void restart(const Context& context);
  /// Opens the filter for an echo whose power is `gains` times that of each reference.
  void expect(const Context& context, std::span<const double> gains);

  void visit(State& state) {
    state(line_, recent_, level_, error_level_, leftover_, newest_, backlog_, unheard_,
          since_opened_, opened_at_, proven_);
  }

 private:
  const Spectrum& heard(Index age) const { return recent_[(newest_ + age) % std::ssize(recent_)]; }
  void open(const Context& context, std::span<const double> gains);
  void reopen(const Context& context);
  void learn(const Context& context, Index age);
  void catch_up(const Context& context, Spectrum& echo);
  bool is_outgrown(const Context& context);
  bool is_unheard(float estimated);
  void watch_leftover(const Context& context, const Spectrum& error, bool learns);

  Framing framing_;
  Index mic_, replayed_;
  DelayLine line_;
  Spectra recent_;  // a ring of frames
  Spectrum silence_;
  Level level_, error_level_;
  Coherence leftover_;  // of the error with the aligned references
  std::vector<double> gains_, prior_;
  Index newest_ = 0;
  Index backlog_ = 0;  // past frames that the filter has still to learn from
  // The frames of rest that a missing echo has earned. Once the echo has proved to be gone for
  // good, it counts up from below zero, and the filter does not rest.
  Index unheard_ = 0;
  Index since_opened_ = 0;  // in frames
  float opened_at_ = 0;     // the references' level when the filter was last opened
  bool proven_ = false;     // whether the filter has ever cancelled well
};

}  // namespace antiphase::echo
