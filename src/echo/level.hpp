#pragma once

#include <bit>

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// How loud one signal is, from the energies of its frames.
class Level {
 public:
  /// Remembers at least `frames` frames.
  Level(const Framing& framing, Index frames)
      : energies_(std::bit_ceil(static_cast<size_t>(frames + kSustainedFrames))),
        fall_(framing.memory(kFallSeconds)) {}

  void push(float energy) {
    newest_ = (newest_ - 1) & (std::ssize(energies_) - 1);
    energies_[newest_] = energy;
    // A click touches only the frames that overlap it, so it cannot raise their minimum.
    float sustained = energy;
    for (Index age = 1; age < kSustainedFrames; ++age) sustained = std::min(sustained, at(age));
    loudest_ = std::max(fall_ * loudest_, sustained);
  }

  float at(Index age) const { return energies_[(newest_ + age) & (std::ssize(energies_) - 1)]; }
  /// The mean energy of `count` frames, of which the newest has the age `first`.
  float mean(Index first, Index count) const {
    float sum = 0;
    for (Index age = first; age < first + count; ++age) sum += at(age);
    return sum / static_cast<float>(count);
  }
  /// The energy of a frame in the loud passages of late.
  float loudest() const { return loudest_; }

  void visit(State& state) { state(energies_, newest_, loudest_); }

 private:
  static constexpr Index kSustainedFrames = Framing::kOverlap + 2;
  // The level outlasts a pause in a conversation, and follows a turn of the volume in seconds.
  static constexpr double kFallSeconds = 5;

  std::vector<float> energies_;
  float fall_;
  Index newest_ = 0;
  float loudest_ = 0;
};

}  // namespace antiphase::echo
