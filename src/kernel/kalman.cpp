#include "kernel/kalman.hpp"
#include <array>
#include <numeric>

namespace antiphase::kernel {

namespace {

// The real numbers below the diagonal, within the blocks.
Index lower_size(Index unknowns, Index block) {
  const Index rest = unknowns % block;
  return unknowns / block * block * (block - 1) + rest * (rest - 1);
}

}  // namespace

template <class T>
Kalman<T>::Kalman(const KalmanOptions& options)
    : options_(options),
      groups_(ceil_div(options.bins, kMaxLanes)),
      unknowns_(options.frames * options.references),
      filter_size_(kMaxLanes * (3 * unknowns_ + 1 + lower_size(unknowns_, options.block))),
      state_(options.mics * (groups_ * filter_size_ + 2)),
      prior_drift_(options.prior.size()),
      scratch_(2 * unknowns_ * kMaxLanes),
      errors_(2 * groups_ * kMaxLanes),
      echoes_(errors_.size()) {
  for (Index mic = 0; mic < options.mics; ++mic)
    reopen(mic, std::span(options.prior).subspan(mic * unknowns_, unknowns_));
}

template <class T>
void Kalman<T>::reopen(Index mic, std::span<const double> prior) {
  for (Index i = 0; i < unknowns_; ++i) {
    prior_drift_[mic * unknowns_ + i] =
        static_cast<T>(KalmanOptions::kPriorDrift * options_.drift * prior[i]);
  }
  for (Index group = 0; group < groups_; ++group) {
    T* state = &state_[(mic * groups_ + group) * filter_size_];
    for (Index i = 0; i < unknowns_ * kMaxLanes; ++i)
      state[i] = std::max(state[i], static_cast<T>(prior[i / kMaxLanes]));
    std::fill(state + unknowns_ * kMaxLanes, state + 3 * unknowns_ * kMaxLanes, T{0});
    std::fill(state + (3 * unknowns_ + 1) * kMaxLanes, state + filter_size_, T{0});
  }
}

template <class T>
void Kalman<T>::clear(Index mic) {
  std::fill_n(&state_[mic * groups_ * filter_size_], groups_ * filter_size_, T{0});
  std::fill_n(&state_[options_.mics * groups_ * filter_size_ + 2 * mic], 2, T{0});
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
    for (Index time = 0; time < count; ++time) {
      const KalmanFrame<T> frame{&window_[2 * time * options_.references * kMaxLanes],
                                 std::ssize(window_) / groups_, weights_.data()};
      predict(mic, frame, &signal_[2 * (time * options_.mics + mic) * kMaxLanes],
              std::ssize(signal_) / groups_);
      learn(mic, frame, static_cast<T>(options_.floor));
    }
  }
  from_lanes(signal_, 2 * count * options_.mics, echo);
  from_lanes(weights_, 2 * options_.mics * unknowns_, weights);
}

template <class T>
KalmanBins<T> Kalman<T>::bins_of(Index group, Index mic, const KalmanFrame<T>& frame) {
  T* state = &state_[(mic * groups_ + group) * filter_size_];
  return {.unknowns = unknowns_,
          .block = options_.block,
          .regressor = frame.regressors + group * frame.regressor_stride,
          .prior = &prior_drift_[mic * unknowns_],
          .weights = frame.weights + 2 * (group * options_.mics + mic) * unknowns_ * kMaxLanes,
          .variances = state,
          .lower = state + (3 * unknowns_ + 1) * kMaxLanes,
          .gain = state + unknowns_ * kMaxLanes,
          .scratch = scratch_.data()};
}

template <class T>
void Kalman<T>::predict(Index mic, const KalmanFrame<T>& frame, T* signal, Index stride) {
  for (Index group = 0; group < groups_; ++group, signal += stride) {
    T* __restrict error = &errors_[2 * group * kMaxLanes];
    T* __restrict echo = &echoes_[2 * group * kMaxLanes];
    ops_.kalman_predict(bins_of(group, mic, frame), echo);
    for (Index i = 0; i < 2 * kMaxLanes; ++i) {
      error[i] = signal[i] - echo[i];
      signal[i] = echo[i];
    }
  }
}

template <class T>
void Kalman<T>::learn(Index mic, const KalmanFrame<T>& frame, T floor) {
  using Lanes = std::array<T, kMaxLanes>;
  const auto fresh = static_cast<T>(1 - options_.smoothing);
  const auto noise_of = [&](Index group) {
    return &state_[(mic * groups_ + group) * filter_size_ + 3 * unknowns_ * kMaxLanes];
  };
  Lanes likeness{}, weight{};
  for (Index group = 0; group < groups_; ++group) {
    const T* __restrict error = &errors_[2 * group * kMaxLanes];
    const T* __restrict echo = &echoes_[2 * group * kMaxLanes];
    T* __restrict noise = noise_of(group);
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

  // Backwards, so that what `predict` used last is still in the cache.
  for (Index group = groups_ - 1; group >= 0; --group) {
    Lanes noise;
    for (Index lane = 0; lane < kMaxLanes; ++lane) noise[lane] = noise_of(group)[lane] + floor;
    ops_.kalman_update(bins_of(group, mic, frame), &errors_[2 * group * kMaxLanes], noise.data(),
                       static_cast<T>(options_.drift + 1 - kept * kept), static_cast<T>(kept));
  }
}

template class Kalman<float>;
template class Kalman<double>;

}  // namespace antiphase::kernel
