#include "kernel/kalman.hpp"
#include <array>
#include <numeric>

namespace antiphase::kernel {

template <class T>
Kalman<T>::Kalman(const KalmanOptions& options)
    : options_(options),
      groups_(ceil_div(options.bins, kMaxLanes)),
      unknowns_(options.frames * options.references),
      filter_size_(kMaxLanes *
                   (3 * unknowns_ + 1 + (options.full ? unknowns_ * (unknowns_ - 1) : 0))),
      state_(options.mics * (groups_ * filter_size_ + 2)),
      prior_drift_(options.prior.size()),
      scratch_(2 * unknowns_ * kMaxLanes),
      errors_(2 * groups_ * kMaxLanes) {
  for (Index i = 0; i < std::ssize(options.prior); ++i) {
    prior_drift_[i] = static_cast<T>(KalmanOptions::kPriorDrift * options.drift * options.prior[i]);
    for (Index group = 0; group < groups_; ++group)
      std::fill_n(
          &state_[(i / unknowns_ * groups_ + group) * filter_size_ + i % unknowns_ * kMaxLanes],
          kMaxLanes, static_cast<T>(options.prior[i]));
  }
}

// [bin][value] to [group][value][lane]. Spare lanes are silent.
template <class T>
void Kalman<T>::to_lanes(const T* from, Index width, Buffer<T>& to) const {
  to.assign(groups_ * width * kMaxLanes, T{0});
  for (Index bin = 0; bin < options_.bins; ++bin) {
    T* lane = &to[bin / kMaxLanes * width * kMaxLanes + bin % kMaxLanes];
    for (Index i = 0; i < width; ++i) lane[i * kMaxLanes] = from[bin * width + i];
  }
}

template <class T>
void Kalman<T>::from_lanes(const Buffer<T>& from, Index width, T* to) const {
  for (Index bin = 0; bin < options_.bins; ++bin) {
    const T* lane = &from[bin / kMaxLanes * width * kMaxLanes + bin % kMaxLanes];
    for (Index i = 0; i < width; ++i) to[bin * width + i] = lane[i * kMaxLanes];
  }
}

template <class T>
void Kalman<T>::run(const T* window, const T* mixture, Index count, T* weights, T* echo) {
  to_lanes(window, 2 * (options_.frames - 1 + count) * options_.references, window_);
  to_lanes(mixture, 2 * count * options_.mics, signal_);
  to_lanes(weights, 2 * options_.mics * unknowns_, weights_);
  for (Index mic = 0; mic < options_.mics; ++mic) {
    for (Index time = 0; time < count; ++time) advance(mic, time, count);
  }
  from_lanes(signal_, 2 * count * options_.mics, echo);
  from_lanes(weights_, 2 * options_.mics * unknowns_, weights);
}

template <class T>
KalmanBins<T> Kalman<T>::bins_of(Index group, Index mic, Index time) {
  T* state = &state_[(mic * groups_ + group) * filter_size_];
  return {.unknowns = unknowns_,
          .regressor = &window_[group * std::ssize(window_) / groups_ +
                                2 * time * options_.references * kMaxLanes],
          .prior = &prior_drift_[mic * unknowns_],
          .weights = &weights_[2 * (group * options_.mics + mic) * unknowns_ * kMaxLanes],
          .variances = state,
          .lower = options_.full ? state + (3 * unknowns_ + 1) * kMaxLanes : nullptr,
          .gain = state + unknowns_ * kMaxLanes,
          .scratch = scratch_.data()};
}

template <class T>
void Kalman<T>::advance(Index mic, Index time, Index count) {
  using Lanes = std::array<T, kMaxLanes>;
  const auto floor = static_cast<T>(options_.floor), fresh = static_cast<T>(1 - options_.smoothing);
  const auto noise_of = [&](const KalmanBins<T>& bins) {
    return bins.variances + 3 * unknowns_ * kMaxLanes;
  };
  Lanes likeness{}, weight{};
  for (Index group = 0; group < groups_; ++group) {
    const KalmanBins<T> bins = bins_of(group, mic, time);
    T* __restrict signal = &signal_[2 * ((group * count + time) * options_.mics + mic) * kMaxLanes];
    T* __restrict error = &errors_[2 * group * kMaxLanes];
    T* __restrict noise = noise_of(bins);
    std::array<T, 2 * kMaxLanes> echo;
    ops_.kalman_predict(bins, echo.data());
    for (Index i = 0; i < 2 * kMaxLanes; ++i) {
      error[i] = signal[i] - echo[i];
      signal[i] = echo[i];
    }
    for (Index re = 0; re < kMaxLanes; ++re) {
      const Index im = kMaxLanes + re;
      noise[re] += fresh * (error[re] * error[re] + error[im] * error[im] - noise[re]);
      const T power = echo[re] * echo[re] + echo[im] * echo[im], total = noise[re] + power + floor;
      likeness[re] -= (error[re] * echo[re] + error[im] * echo[im]) / total;
      weight[re] += power / total;
    }
  }
  T* evidence = &state_[options_.mics * groups_ * filter_size_ + 2 * mic];
  for (const Lanes* terms : {&likeness, &weight}) {
    *evidence = std::accumulate(terms->begin(), terms->end(),
                                static_cast<T>(KalmanOptions::kEvidenceMemory) * *evidence);
    ++evidence;
  }
  const double kept = KalmanOptions::persistence<double>(evidence[-2], evidence[-1]);

  // Back and forth, so that the covariances that were used last are still in the cache.
  for (Index turn = 0; turn < groups_; ++turn) {
    const Index group = time % 2 == 0 ? turn : groups_ - 1 - turn;
    const KalmanBins<T> bins = bins_of(group, mic, time);
    Lanes noise;
    for (Index lane = 0; lane < kMaxLanes; ++lane) noise[lane] = noise_of(bins)[lane] + floor;
    ops_.kalman_update(bins, &errors_[2 * group * kMaxLanes], noise.data(),
                       static_cast<T>(options_.drift + 1 - kept * kept), static_cast<T>(kept));
  }
}

template class Kalman<float>;
template class Kalman<double>;

}  // namespace antiphase::kernel
