#pragma once

#include "echo/delay_line.hpp"
#include "echo/level.hpp"
#include "echo/transform.hpp"

namespace antiphase::echo {

/// The references, delayed so that their echo starts near the beginning of the filter.
class AlignedReferences {
 public:
  /// Delays run up to `longest` samples, and ages up to `history` frames.
  AlignedReferences(const Framing& framing, Index count, Index longest, Index history)
      : hop_(framing.hop),
        longest_(static_cast<double>(longest)),
        lines_(count, DelayLine(framing, longest + history * framing.hop)),
        levels_(count, Level(framing, history)),
        spectra_(count, Spectrum(framing.bins())) {}

  /// Takes one hop, as [channel][time]. `spectra` is then the undelayed frame.
  void push(const float* samples, Transform& transform) {
    for (size_t i = 0; i < lines_.size(); ++i) {
      lines_[i].push(samples + i * hop_);
      transform.analyze(lines_[i].window(0), spectra_[i]);
    }
  }

  /// Makes `spectra` the delayed frame of this age, and adds it to the levels. The delay is in
  /// samples, and need not be whole.
  void align(Index age, double delay, Transform& transform) {
    delay = std::clamp(delay, 0.0, longest_);
    const Index whole = std::lround(delay);
    for (size_t i = 0; i < lines_.size(); ++i) {
      transform.analyze(lines_[i].window(whole + age * hop_), spectra_[i]);
      transform.delay(spectra_[i], static_cast<float>(delay - static_cast<double>(whole)));
      levels_[i].push(spectra_[i].energy());
    }
  }

  const Spectra& spectra() const { return spectra_; }
  std::span<const Level> levels() const { return levels_; }

  void visit(State& state) { state(lines_, levels_); }

 private:
  Index hop_;
  double longest_;
  std::vector<DelayLine> lines_;
  std::vector<Level> levels_;
  Spectra spectra_;
};

}  // namespace antiphase::echo
