#pragma once

#include <optional>

#include "echo/coherence.hpp"
#include "echo/transform.hpp"

namespace antiphase::echo {

/// Finds how long after the references their echo starts.
///
/// Each lag is judged by how much of the microphones it would cancel. A new lag must do clearly
/// better than the present one, so music that repeats at every beat does not move the delay. It
/// must also do better than the filter does, unless the filter has found the echo there too.
class DelayFinder {
 public:
  /// Searches delays up to `longest` samples.
  DelayFinder(const Framing& framing, Index references, Index mics, Index longest);

  /// Takes one frame of the undelayed signals. Returns the lag, in frames, of an echo that stands
  /// out and that `present`, in samples, does not describe.
  std::optional<Index> push(const Spectra& references, const Spectra& mics,
                            std::optional<double> present);
  /// Takes the filter's estimates for the same frame.
  void compare(const Spectra& echoes, const Spectra& mics);
  /// Whether the lag that `push` returned cancels more than `times` what those estimates do.
  bool cancels_more(float times) const;
  /// Whether the present delay may have been only a coincidence.
  bool was_wrong() const { return faded_; }
  /// Takes it as known that there is an echo.
  void expect() { sure_ = true; }
  /// The delay in samples of the first arrival of the echo at `lag`.
  double delay_of(Index lag, Transform& transform);
  /// Call at every frame. Now and then, returns a better value for the present delay.
  std::optional<double> refine(double present, Transform& transform);

  void visit(State& state) {
    state(coherence_, estimates_, candidate_, wins_, since_refined_, sure_, faded_);
  }

 private:
  float strength(Index lag) const;
  bool is_arrival(Index lag, float least) const;
  Index first_arrival(Index peak) const;
  bool still_holds(double delay, Index peak) const;

  Framing framing_;
  float least_excess_;
  Coherence coherence_;
  std::vector<Coherence> estimates_;  // of each microphone with its echo estimate
  Spectrum cross_;
  Index candidate_ = 0, wins_ = 0, since_refined_ = 0;
  bool sure_ = false, faded_ = false;
};

}  // namespace antiphase::echo
