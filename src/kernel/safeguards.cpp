#include "kernel/safeguards.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase::kernel {
namespace {

// A sample this many times its channel's peak is a fault, once the peak rests on enough samples.
constexpr double kBang = 1000;
constexpr Index kSamplesForPeak = 64;

// The usual error is remembered for this many frames: at 16 kHz, a few syllables.
constexpr double kUsualErrorFrames = 8000;
// A block that looks like double talk still counts this much, so that an error that stays loud, as
// after a change of the path, becomes the usual one.
constexpr double kLeastBlockWeight = 0.01;
// Even the usual error holds noise, and echo from beyond the taps. This share is taken as
// removable.
constexpr double kUsualRemovableShare = 0.5;

// Harm is an error with twice the disturbance's energy, over about this many frames.
constexpr double kHarmRatio = 2;
constexpr Index kHarmFrames = 512;

// The tap at which Ŝ is largest.
Index delay_of(const FirMatrix& path) {
  const auto peak = std::ranges::max_element(path.values, {}, [](double v) { return std::abs(v); });
  return (peak - path.values.begin()) % path.taps;
}

}  // namespace

template <class T>
void SampleGate<T>::pass(std::span<const T> frames, T* out) {
  for (auto sample = frames.begin(); sample != frames.end();) {
    for (Channel& channel : channels_) {
      const T value = *sample++, size = std::abs(value);
      // A second loud sample in a row is the start of a sound.
      const bool bang =
          size > kBang * channel.peak && channel.heard >= kSamplesForPeak && !channel.dropped_last;
      const bool sound = size <= kLargestSample && !bang;
      *out++ = sound ? value : 0;
      channel.dropped_last = !sound;
      if (!sound || size == 0) continue;
      channel.peak = std::max(channel.peak, size);
      ++channel.heard;
    }
  }
}

template <class T>
BlockStepLimit<T>::BlockStepLimit(const FxlmsOptions& options)
    : references_(options.references),
      sources_(options.estimate.inputs),
      mics_(options.estimate.outputs),
      taps_(options.taps),
      path_taps_(options.estimate.taps),
      block_(options.block),
      // A step reaches the errors only after Ŝ's delay, and the blocks until then repeat it.
      trusted_part_(kUsualRemovableShare * static_cast<double>(block_) /
                    static_cast<double>(block_ + delay_of(options.estimate))),
      forgetting_(std::exp(-static_cast<double>(block_) / kUsualErrorFrames)),
      estimate_(sources_ * mics_ * round_up(path_taps_, ops_.lanes)),
      // One spare row lets whole vectors read past the end of the last.
      history_(references_ + 1, taps_ + path_taps_ - 2, block_),
      normalized_(block_ * mics_),
      coefficients_(block_ + round_up(path_taps_, ops_.lanes)),
      change_(round_up(taps_, ops_.lanes)) {
  for (Index path = 0; path < sources_ * mics_; ++path) {
    std::ranges::reverse_copy(options.estimate.filter(path % mics_, path / mics_),
                              &estimate_[path * round_up(path_taps_, ops_.lanes)]);
  }
}

template <class T>
double BlockStepLimit<T>::fraction(const T* references, const T* errors, const T* factors,
                                   double step) {
  T* newest = history_.extend(block_);
  for (Index j = 0; j < references_; ++j) {
    for (Index n = 0; n < block_; ++n)
      newest[j * history_.stride() + n] = references[n * references_ + j];
  }
  // Up to here the block's steps cannot overshoot, even if they all point the same way.
  if (step * static_cast<double>(block_) <= 1) return 1;

  double descent = 0, error_energy = 0, reference_energy = 0;
  for (Index i = 0; i < block_ * mics_; ++i) {
    normalized_[i] = factors[i] * errors[i];
    descent += static_cast<double>(normalized_[i]) * errors[i];
    error_energy += static_cast<double>(errors[i]) * errors[i];
    if (factors[i] > 0) reference_energy += 1 / static_cast<double>(factors[i]);
  }
  if (descent == 0) return 1;
  const double share = trusted_part_ * removable_share(error_energy, reference_energy);
  return std::min(1.0, share * descent / (step * step_energy(newest - (taps_ + path_taps_ - 2))));
}

// ‖Δw/μ‖², where Δwₖ/μ = Σₐ cₖ(a)·X(a) and cₖ(n − l) = Σₘ ŝₘₖ[l]·(the normalised eₘ(n)).
template <class T>
double BlockStepLimit<T>::step_energy(const T* windows) {
  const Index stride = round_up(path_taps_, ops_.lanes);
  double sum = 0;
  for (Index k = 0; k < sources_; ++k) {
    std::ranges::fill(coefficients_, T{0});
    for (Index n = 0; n < block_; ++n) {
      ops_.add_scaled(&coefficients_[n], &estimate_[k * mics_ * stride], stride, mics_,
                      &normalized_[n * mics_], stride);
    }
    for (Index j = 0; j < references_; ++j) {
      std::ranges::fill(change_, T{0});
      ops_.add_scaled(change_.data(), windows + j * history_.stride(), 1, block_ + path_taps_ - 1,
                      coefficients_.data(), std::ssize(change_));
      for (Index i = 0; i < taps_; ++i) sum += static_cast<double>(change_[i]) * change_[i];
    }
  }
  return sum;
}

// What the filter can remove rises and falls with the reference. An error above its usual ratio to
// the reference is therefore something else, such as a near talker, and its share is that much
// less.
template <class T>
double BlockStepLimit<T>::removable_share(double error_energy, double reference_energy) {
  // `SampleGate` cannot judge the first samples, so windows that hold them do not set the usual.
  frames_ += block_;
  if (frames_ <= kSamplesForPeak + taps_ + path_taps_ + block_) return 1;
  double share = 1, weight = 1;
  if (usual_reference_ > 0) {
    share = std::min(1.0, usual_error_ / usual_reference_ * reference_energy / error_energy);
    // No one block outweighs all the others, so a burst in the reference is soon forgotten.
    weight = std::min(std::max(share, kLeastBlockWeight), usual_reference_ / reference_energy);
  }
  usual_error_ = forgetting_ * usual_error_ + weight * error_energy;
  usual_reference_ = forgetting_ * usual_reference_ + weight * reference_energy;
  return share;
}

template <class T>
HarmWatch<T>::HarmWatch(const FxlmsOptions& options)
    : sources_(options.estimate.inputs),
      mics_(options.estimate.outputs),
      block_(options.block),
      forgetting_(std::exp(-static_cast<double>(block_) / kHarmFrames)),
      heard_(mics_) {
  if (!options.estimate.is_identity()) estimate_.emplace(options.estimate);
}

template <class T>
double HarmWatch<T>::weight_scale(const T* outputs, const T* errors) {
  for (double* sum : {&ee_, &ez_, &zz_}) *sum *= forgetting_;
  for (Index n = 0; n < block_; ++n) {
    const T* heard = outputs + n * sources_;
    if (estimate_) {
      estimate_->process(heard, 1, heard_.data());
      heard = heard_.data();
    }
    for (Index m = 0; m < mics_; ++m) {
      const double e = errors[n * mics_ + m], z = heard[m];
      ee_ += e * e;
      ez_ += e * z;
      zz_ += z * z;
    }
  }
  frames_ += block_;
  if (frames_ < kHarmFrames || ee_ <= kHarmRatio * (ee_ + 2 * ez_ + zz_)) return 1;
  const double scale = std::clamp((ez_ + zz_) / zz_, 0.0, 1.0);
  frames_ = 0;
  ee_ = ez_ = zz_ = 0;
  return scale;
}

template class SampleGate<float>;
template class SampleGate<double>;
template class BlockStepLimit<float>;
template class BlockStepLimit<double>;
template class HarmWatch<float>;
template class HarmWatch<double>;

}  // namespace antiphase::kernel
