#pragma once

#include <gtest/gtest.h>

#include "antiphase/echo_canceller.hpp"
#include "support/talk.hpp"

namespace antiphase::test {

/// Frames in a second of `babble`.
inline constexpr Index kSecond = 16000;

/// A canceller's outputs, moved back by its latency so that they line up with the microphone.
struct Cancelled {
  Signal cleaned, linear;
};

inline std::vector<float> floats(const Signal& signal) {
  return {signal.values.begin(), signal.values.end()};
}

inline Cancelled cancel_live(EchoCanceller& canceller, const Signal& far, const Signal& mic) {
  const Index frames = mic.frames + canceller.latency();
  std::vector<float> cleaned = floats(mic.slice(0, frames)), linear(cleaned.size());
  EXPECT_TRUE(canceller.process(floats(far.slice(0, frames)), cleaned, cleaned, linear));
  const auto lined_up = [&](const std::vector<float>& samples) {
    Signal signal(frames, mic.channels);
    signal.values.assign(samples.begin(), samples.end());
    return signal.slice(canceller.latency(), mic.frames);
  };
  return {lined_up(cleaned), lined_up(linear)};
}

inline Cancelled cancel_live(const Signal& far, const Signal& mic,
                             const EchoCancellerOptions& options = {}) {
  EchoCanceller canceller(options);
  return cancel_live(canceller, far, mic);
}

/// How far `after` is below `before`, in dB, between two times in units of `kSecond` frames.
inline double fall_db(const Signal& before, const Signal& after, double from, double to) {
  const Index first = std::lround(from * kSecond), count = std::lround((to - from) * kSecond);
  return 10 * std::log10(energy(before.slice(first, count).values) /
                         energy(after.slice(first, count).values));
}

/// `first` until a frame, and `second` from there on.
inline Signal spliced(const Signal& first, const Signal& second, Index frame) {
  Signal signal = first.slice(0, frame);
  signal.append(second.slice(frame, second.frames - frame));
  return signal;
}

inline Signal with_hiss(Random& random, const Signal& signal, double level = 1e-4) {
  return mixed(signal, random_signal(random, signal.frames, signal.channels), level);
}

}  // namespace antiphase::test
