#pragma once

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// The recent samples of one channel, less any large offset, which would otherwise leak into every
/// bin.
class DelayLine {
 public:
  /// Holds a window of samples at every delay up to `longest`.
  DelayLine(const Framing& framing, Index longest)
      : hop_(framing.hop),
        window_(framing.window()),
        size_(round_up(longest + window_, hop_)),
        longest_mean_(framing.frames_in(kOffsetSeconds)),
        samples_(size_ + window_) {}

  /// Takes one hop.
  void push(const float* samples) {
    track_offset(samples);
    // A small mean is mostly that of the lowest tones, which belong to the echo. So the offset is
    // faded in as it passes a tenth of the signal's size.
    const double share = 10 * static_cast<double>(offset_) / (size_of_signal_ + 1e-30);
    const double ratio = share * share * share * share;
    const auto removed = static_cast<float>(offset_ * ratio / (1 + ratio));
    for (Index t = 0; t < hop_; ++t) samples_[end_ + t] = samples[t] - removed;
    // The first window is kept twice, so that every window is in one piece.
    if (end_ < window_) std::copy_n(&samples_[end_], hop_, &samples_[size_ + end_]);
    end_ = (end_ + hop_) % size_;
  }

  /// The window that ends `delay` samples before the newest sample does.
  const float* window(Index delay) const {
    return &samples_[(end_ + size_ - window_ - delay) % size_];
  }

  void visit(State& state) { state(samples_, end_, hops_, offset_, usual_pull_, size_of_signal_); }

 private:
  // The offset is the mean over this time, which takes nothing audible from the signal.
  static constexpr double kOffsetSeconds = 2;
  // A bang must not leave a lasting offset. So a hop pulls at most this many times as hard as the
  // last few did.
  static constexpr float kMostPull = 10, kPullMemory = 0.9;

  void track_offset(const float* samples) {
    const float mean = std::reduce(samples, samples + hop_) / static_cast<float>(hop_);
    if (hops_ == 0) {
      // A mean of few hops would take in the lowest tones. So it is used only for an offset that is
      // larger than the signal's swing; a smaller one does no harm while it is slowly taken out.
      const auto [least, most] = std::ranges::minmax(std::span(samples, hop_));
      if (std::abs(mean) <= 2 * (most - least)) hops_ = longest_mean_;
    }
    hops_ = std::min(hops_ + 1, longest_mean_);
    const float limit = usual_pull_ > 0 ? kMostPull * usual_pull_ : std::abs(mean - offset_);
    const float pull = std::clamp(mean - offset_, -limit, limit);
    offset_ += pull / static_cast<float>(hops_);
    usual_pull_ += (1 - kPullMemory) * (std::abs(pull) - usual_pull_);
    const float size =
        std::transform_reduce(samples, samples + hop_, 0.0F, std::plus(),
                              [&](float sample) { return std::abs(sample - offset_); }) /
        static_cast<float>(hop_);
    const float most = size_of_signal_ > 0 ? kMostPull * kMostPull * size_of_signal_ : size;
    size_of_signal_ += (std::min(size, most) - size_of_signal_) / static_cast<float>(hops_);
  }

  Index hop_, window_, size_, longest_mean_;
  Floats samples_;
  Index end_ = 0, hops_ = 0;
  float offset_ = 0, usual_pull_ = 0, size_of_signal_ = 0;
};

}  // namespace antiphase::echo
