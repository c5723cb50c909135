#include "echo/echo_filter.hpp"

#include <cstring>

namespace antiphase::echo {
namespace {

using kernel::kMaxLanes;
// The floats of one complex entry of a group of bins.
constexpr Index kEntry = 2 * kMaxLanes;

// `stride` floats lie between the entries of neighbouring groups.
void to_lanes(const Spectrum& spectrum, float* entry, Index stride) {
  for (Index bin = 0; bin < spectrum.bins(); bin += kMaxLanes, entry += stride) {
    std::memcpy(entry, &spectrum.re[bin], sizeof(float) * kMaxLanes);
    std::memcpy(entry + kMaxLanes, &spectrum.im[bin], sizeof(float) * kMaxLanes);
  }
}

void from_lanes(const float* entry, Index stride, Spectrum& spectrum) {
  for (Index bin = 0; bin < spectrum.bins(); bin += kMaxLanes, entry += stride) {
    std::memcpy(&spectrum.re[bin], entry, sizeof(float) * kMaxLanes);
    std::memcpy(&spectrum.im[bin], entry + kMaxLanes, sizeof(float) * kMaxLanes);
  }
}

}  // namespace

EchoFilter::EchoFilter(const kernel::KalmanOptions& options, Index oldest)
    : kalman_(options),
      groups_(options.bins / kMaxLanes),
      references_(options.references),
      mics_(options.mics),
      frames_(options.frames),
      history_(frames_ + oldest),
      ring_(groups_ * (history_ + frames_) * references_ * kEntry),
      weights_(groups_ * mics_ * frames_ * references_ * kEntry),
      signal_(groups_ * kEntry) {}

void EchoFilter::push(const Spectra& references) {
  for (Index slot = end_; slot < history_ + frames_; slot += history_) {
    for (Index reference = 0; reference < references_; ++reference)
      to_lanes(references[reference], &ring_[(slot * references_ + reference) * kEntry],
               std::ssize(ring_) / groups_);
  }
  end_ = (end_ + 1) % history_;
}

kernel::KalmanFrame<float> EchoFilter::frame(Index age) {
  const Index first = (end_ + history_ - age - frames_) % history_;
  return {.regressors = &ring_[first * references_ * kEntry],
          .regressor_stride = std::ssize(ring_) / groups_,
          .weights = weights_.data()};
}

void EchoFilter::predict(Index mic, Index age, const Spectrum& heard, Spectrum& echo) {
  to_lanes(heard, signal_.data(), kEntry);
  kalman_.predict(mic, frame(age), signal_.data(), kEntry);
  from_lanes(signal_.data(), kEntry, echo);
}

void EchoFilter::learn(Index mic, Index age, float floor) { kalman_.learn(mic, frame(age), floor); }

void EchoFilter::shift(Index frames) {
  const Index size = frames_ * references_ * kEntry;
  const Index moved = std::min(std::abs(frames), frames_) * references_ * kEntry;
  for (auto path = weights_.begin(); path != weights_.end(); path += size) {
    if (frames > 0) {
      std::fill(path, std::shift_right(path, path + size, moved), 0.0F);
    } else {
      std::fill(std::shift_left(path, path + size, moved), path + size, 0.0F);
    }
  }
}

void EchoFilter::clear(Index mic) {
  kalman_.clear(mic);
  const Index size = frames_ * references_ * kEntry;
  for (Index group = 0; group < groups_; ++group)
    std::fill_n(&weights_[(group * mics_ + mic) * size], size, 0.0F);
}

Index EchoFilter::first_peak() const {
  Index first = frames_;
  for (Index reference = 0; reference < references_; ++reference) {
    const auto energy = [&](Index frame) {
      float sum = 0;
      // The weights of the next group follow as if they were those of more microphones.
      for (Index path = 0; path < groups_ * mics_; ++path) {
        const float* weights = &weights_[weight_at(path, reference, frame)];
        sum += sum_over(kEntry, [&](Index i) { return weights[i] * weights[i]; });
      }
      return sum;
    };
    const Index peak = std::ranges::max(std::views::iota(Index{0}, frames_), {}, energy);
    if (energy(peak) > 0) first = std::min(first, peak);
  }
  return first;
}

Index EchoFilter::weight_at(Index mic, Index reference, Index frame) const {
  return ((mic * frames_ + frames_ - 1 - frame) * references_ + reference) * kEntry;
}

void EchoFilter::get(Index mic, Index reference, Index frame, Spectrum& weights) const {
  from_lanes(&weights_[weight_at(mic, reference, frame)], std::ssize(weights_) / groups_, weights);
}

}  // namespace antiphase::echo
