#pragma once

#include "echo/background.hpp"

namespace antiphase::echo {

/// Turns down the bins of one microphone in which the linear filter has left echo, and fills them
/// with noise like the room's, so that the background stays steady.
///
/// The residual echo's power is modelled as leak·r, where r is the echo estimate's power, spread
/// over neighbouring bins and held as a room holds it. The leak of each band is the running
/// regression of the error's power on r. A decision-directed Wiener gain (Ephraim and Malah, 1984)
/// works against a multiple of that residual, which is larger while the near end is silent.
class Suppressor {
 public:
  /// `strength` scales that multiple.
  Suppressor(const Framing& framing, double strength);

  /// Gives the part of `error` to take away, which is zero where no echo is estimated.
  void process(const Spectrum& echo, const Spectrum& error, Spectrum& removed);

  void visit(State& state) {
    state(background_, held_, mean_held_, mean_error_, covariance_, variance_, kept_, near_end_,
          seed_);
  }

 private:
  void track_echo(const Spectrum& echo);
  void estimate_residual();
  void track_near_end();

  float strength_, hold_memory_, regression_memory_, near_end_memory_, decision_memory_;
  Background background_;
  // Powers in each bin of the present frame. The echo's has two zeros at each end.
  Floats error_, echo_, residual_, room_;
  Floats held_;                    // r
  Floats mean_held_, mean_error_;  // in each bin
  Floats covariance_, variance_;   // in each band
  Floats kept_;                    // the power of the last output
  Floats gains_;
  Floats noise_;        // white; each frame starts at a new place
  float near_end_ = 0;  // how sure it is that the near end talks, from 0 to 1
  std::uint32_t seed_ = 1;
};

}  // namespace antiphase::echo
