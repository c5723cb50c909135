#pragma once

#include <cmath>

#include "dsp/convolver.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

/// Something like speech at 16 kHz: low-pass noise in syllables, with pauses.
inline Signal babble(Random& random, Index frames) {
  Signal signal = random_signal(random, frames, 1);
  double state = 0, loudness = 0;
  for (Index t = 0; t < frames; ++t) {
    if (t % 3000 == 0)
      loudness = static_cast<double>(std::max<Index>(uniform(random, -1, 4), 0)) + 0.01;
    state = 0.8 * state + signal(t, 0);
    signal(t, 0) = 0.02 * state * loudness * std::sin(3.14 * static_cast<double>(t % 3000) / 3000);
  }
  return signal;
}

/// `signal` through a room: the direct sound after `delay` samples, and a decaying tail.
inline Signal through_room(Random& random, const Signal& signal, Index delay) {
  FirMatrix room = random_filters(random, 1, 1, 1500);
  for (Index l = 0; l < room.taps; ++l) room.values[l] *= std::exp(-static_cast<double>(l) / 250);
  room.values[0] = 0.5;
  Signal heard(signal.frames, 1);
  kernel::Convolver<double>(room, 1024).process(signal.row(0), signal.frames, heard.row(0));
  return heard.slice(-delay, heard.frames);
}

inline Signal mixed(Signal one, const Signal& other, double gain = 1) {
  for (size_t i = 0; i < one.values.size(); ++i) one.values[i] += gain * other.values[i];
  return one;
}

}  // namespace antiphase::test
