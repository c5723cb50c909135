#pragma once

#include "echo/framing.hpp"
#include "echo/spectrum.hpp"

namespace antiphase::echo {

/// How much of some signals a single complex tap in each bin would cancel, at each lag of the
/// references. It looks at 64 bins up to about 4 kHz, to which it adds those of the next 4 kHz.
///
/// Every value is first divided by its bin's recent level, so all bins count alike, a bang counts
/// little, and an onset counts more than its reverberation. With d and x those values,
///   C = Σₜ λᵗ·d(t)·conj(x(t − lag)),   score = Σ|C|² / Σₜ λ²ᵗ·|d|²·|x|²,
/// where both sums also run over bins and channels. Unrelated signals score about 1.
class Coherence {
 public:
  static constexpr double kRenewalSeconds = 0.016;

  /// `seconds` is the time constant of λ.
  Coherence(const Framing& framing, Index references, Index signals, Index lags, double seconds);

  /// Takes one frame. Frames that lie close repeat each other, so the scores are renewed only every
  /// `kRenewalSeconds`. Returns whether they were.
  bool push(std::span<const Spectrum> references, std::span<const Spectrum> signals);
  /// Forgets the evidence so far.
  void clear();

  /// For each lag, in frames.
  std::span<const float> scores() const { return scores_; }
  /// Σ|C|² less what chance gives: how much a tap at this lag would cancel.
  float strength(Index lag) const { return scores_[lag] * (chance_[lag] + kBins) - chance_[lag]; }
  /// C at `lag` for the pair of channels in which it is largest. Other bins are zero.
  void strongest_cross_spectrum(Index lag, Spectrum& spectrum) const;

  void visit(State& state) {
    state(levels_, history_, history_powers_, cross_, chance_, scores_, newest_, phase_);
  }

 private:
  static constexpr Index kBins = 64;

  void normalize(const Spectrum& spectrum, Index channel, float* values, float* powers);
  void correlate(Index reference, Index signal);

  kernel::Simd<float> ops_ = kernel::simd<float>();
  Index references_, signals_, lags_, period_, stride_, first_bin_;
  float memory_, level_memory_;
  Floats levels_;                    // [references, then signals][bin]
  Floats history_, history_powers_;  // rings of [reference][frame][re, im][bin], and of |x|²
  Floats cross_;                     // C, as [signal][reference][lag][re, im][bin]
  Floats chance_, scores_;           // [lag]
  Floats values_, powers_, products_;
  Index newest_ = 0, phase_ = 0;
};

}  // namespace antiphase::echo
