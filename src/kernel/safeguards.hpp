#pragma once

#include <optional>
#include <vector>

#include "dsp/convolver.hpp"
#include "dsp/window.hpp"
#include "kernel/fxlms.hpp"

/// What keeps `StreamingFilter` stable where nobody can stop it and try a smaller step.
/// Only the constructors allocate.
namespace antiphase::kernel {

/// No converter gives a larger sample, and sums of its square still fit in a float.
inline constexpr double kLargestSample = 1e12;

/// Replaces with zero the samples that cannot be sound: NaN, infinity, and a lone sample that is
/// 60 dB above everything that its channel has carried.
template <class T>
class SampleGate {
 public:
  explicit SampleGate(Index channels) : channels_(channels) {}

  /// Copies interleaved frames to `out`.
  void pass(std::span<const T> frames, T* out);

 private:
  struct Channel {
    T peak = 0;
    Index heard = 0;  // samples that were not zero
    bool dropped_last = false;
  };
  std::vector<Channel> channels_;
};

/// Shortens a block's McFxNLMS step where the whole of it would do harm.
///
/// The step Δw = μ·Σₙ e(n)·x′(n)/(ε + ‖x′(n)‖²) is a sum over B frames. The windows x′ of speech
/// point much the same way, so the sum can be B times too long. With w* the ideal weights,
/// (w* − w)ᵀx′ is the part of e that the filter can remove. If that is a share ρ of the error's
/// power, the point of w + αΔw that is nearest to w* has α = ρ·μ·Σₙ e²/(ε + ‖x′‖²) / ‖Δw‖².
template <class T>
class BlockStepLimit {
 public:
  explicit BlockStepLimit(const FxlmsOptions& options);

  /// Takes the block's references, and its errors with their factors 1/(ε + ‖x′‖²), each as
  /// [time][channel]. Returns the part of the step to take, from 0 to 1.
  double fraction(const T* references, const T* errors, const T* factors, double step);

 private:
  double step_energy(const T* windows);
  double removable_share(double error_energy, double reference_energy);

  Simd<T> ops_ = simd<T>();
  Index references_, sources_, mics_, taps_, path_taps_, block_;
  double trusted_part_, forgetting_;
  Buffer<T> estimate_;  // [source][mic][tap, oldest first]
  SlidingRows<T> history_;
  Buffer<T> normalized_, coefficients_, change_;
  Index frames_ = 0;                              // of the blocks that had an error
  double usual_error_ = 0, usual_reference_ = 0;  // running energies
};

/// Notices when the filter makes the error louder than the disturbance, which it estimates as
/// d = e + z with z = Ŝ∗y. The weights then do best if they are scaled by ⟨d, z⟩/⟨z, z⟩.
template <class T>
class HarmWatch {
 public:
  explicit HarmWatch(const FxlmsOptions& options);

  /// Takes the block's outputs and errors as [time][channel]. Returns the factor for the weights,
  /// which is 1 while they do no harm.
  double weight_scale(const T* outputs, const T* errors);

 private:
  Index sources_, mics_, block_;
  double forgetting_;
  std::optional<LoopConvolver<T>> estimate_;  // empty for the identity
  Buffer<T> heard_;                           // one frame of z
  Index frames_ = 0;                          // in the running sums
  double ee_ = 0, ez_ = 0, zz_ = 0;
};

}  // namespace antiphase::kernel
