#pragma once

#include <limits>

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// The power of a room's steady noise in each bin, by minimum statistics (Martin, 2001): speech
/// leaves every bin empty now and then, so the least smoothed power of late is the noise's.
class Background {
 public:
  explicit Background(const Framing& framing)
      : fresh_(1 - framing.memory(kSmoothingSeconds)),
        settling_(framing.frames_in(kSmoothingSeconds)),
        span_(framing.frames_in(kSpanSeconds)),
        smooth_(framing.bins()),
        least_(framing.bins(), kUnknown),
        least_before_(least_) {}

  void push(const Floats& powers) {
    const float fresh = std::max(fresh_, 1 / static_cast<float>(++frames_));
    for (Index bin = 0; bin < std::ssize(smooth_); ++bin)
      smooth_[bin] += fresh * (powers[bin] - smooth_[bin]);
    if (frames_ < settling_) return;
    if (frames_ % span_ == 0) {
      std::swap(least_, least_before_);
      std::ranges::fill(least_, kUnknown);
    }
    for (Index bin = 0; bin < std::ssize(smooth_); ++bin)
      least_[bin] = std::min(least_[bin], smooth_[bin]);
  }

  /// A minimum lies a decibel or two below the mean, which errs on the quiet side.
  float power(Index bin) const {
    return std::min(std::min(least_[bin], least_before_[bin]), smooth_[bin]);
  }

  void visit(State& state) { state(smooth_, least_, least_before_, frames_); }

 private:
  static constexpr double kSmoothingSeconds = 0.1;
  // The minimum covers one to two spans, which outlast a sentence.
  static constexpr double kSpanSeconds = 5;
  static constexpr float kUnknown = std::numeric_limits<float>::infinity();

  float fresh_;
  Index settling_, span_;
  Floats smooth_, least_, least_before_;
  Index frames_ = 0;
};

}  // namespace antiphase::echo
