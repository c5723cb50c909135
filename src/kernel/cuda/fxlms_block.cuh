#pragma once

#include "kernel/cuda_batch.hpp"

namespace antiphase::kernel {

inline constexpr int kWarp = 32;

/// One run of the exact fast McFxLMS of `Fxlms`, with its plant, by one block of threads.
/// It uses only `threadIdx`, `blockIdx`, `blockDim`, `__syncthreads` and `__shfl_down_sync`, so
/// that tests can run it on host threads. Sums have a fixed order, so a run repeats exactly.
template <class T>
class FxlmsBlock : CudaBatch<T> {
  using Sizes = CudaSizes;
  using Sizes::block, Sizes::estimate_taps, Sizes::frames, Sizes::mics, Sizes::path_taps;
  using Sizes::delay, Sizes::span, Sizes::kFold, Sizes::kTile;
  using Sizes::references, Sizes::sources, Sizes::taps;

 public:
  /// `scratch` has `scratch_size` values for each run, and `shared` has `shared_size` for this one.
  __device__ FxlmsBlock(const CudaBatch<T>& batch, T* scratch, T* shared, size_t shared_size)
      : CudaBatch<T>(batch),
        thread_(static_cast<int>(threadIdx.x)),
        threads_(static_cast<int>(blockDim.x)),
        step_(batch.steps[blockIdx.x]) {
    this->reference += blockIdx.x * batch.reference_size() + batch.past();
    this->error += blockIdx.x * batch.error_size();
    this->output += blockIdx.x * batch.output_size();
    this->weights += blockIdx.x * batch.weight_size();
    powers_ = scratch + blockIdx.x * batch.scratch_size();
    factors_ = powers_ + mics * batch.power_row();
    lags_ = shared_size > 0 ? shared : factors_ + batch.error_size();
    pending_ = lags_ + span();
    played_ = pending_ + sources * span();
    partial_ = played_ + sources * (path_taps - 1 + kFold);
    held_ = partial_ + sources * references * kFold;
    settled_ = shared_size > batch.state_size() ? shared + batch.state_size() : this->weights;
  }

  __device__ void run() {
    if (this->normalized) normalize();
    copy(this->weights, settled_, this->weight_size());
    copy(this->output, played_, (path_taps - 1) * sources);
    for (int i = thread_; i < sources * span(); i += threads_) pending_[i] = 0;
    recompute_lags(0);
    for (int start = 0; start < frames; start += kFold) {
      const bool last = start + kFold >= frames;
      const int count = last ? frames - start : kFold;
      filter_settled(start);
      __syncthreads();
      for (int t = 0; t < count; ++t) advance(start, t);
      fold(start, last ? delay() + count : kFold);
      __syncthreads();
      drop_oldest(pending_, sources, span(), kFold);
      drop_oldest(played_, 1, (path_taps - 1 + kFold) * sources, kFold * sources);
    }
    copy(settled_, this->weights, this->weight_size());
  }

 private:
  __device__ const T* x(int reference, int time) const {
    return this->reference + reference * this->reference_row() + time;
  }

  __device__ void copy(const T* from, T* to, size_t count) const {
    for (size_t i = thread_; from != to && i < count; i += threads_) to[i] = from[i];
  }

  // Moves each row `by` to the left. A thread owns a class of places modulo `by`.
  __device__ void drop_oldest(T* rows, int count, int length, int by) const {
    for (int task = thread_; task < count * by; task += threads_) {
      T* row = rows + task / by * length;
      for (int i = task % by; i < length; i += by) row[i] = i + by < length ? row[i + by] : 0;
    }
  }

  // sums[t] = Σᵢ a[i]·b[t + i]. The window of b turns in registers, so a product costs 2/kTile
  // loads.
  __device__ static void correlate(const T* a, const T* b, int count, T (&sums)[kTile]) {
    T window[kTile];
    for (int t = 0; t < kTile; ++t) {
      sums[t] = 0;
      window[t] = b[t];
    }
    for (int first = 0; first < count; first += kTile) {
      for (int i = 0; i < kTile; ++i) {
        if (first + i >= count) continue;
        const T gain = a[first + i];
        for (int t = 0; t < kTile; ++t) sums[t] += gain * window[(t + i) % kTile];
        window[i] = b[first + i + kTile];
      }
    }
  }

  // Only lane 0 gets the sum.
  __device__ static T warp_sum(T value) {
    for (int offset = kWarp / 2; offset > 0; offset /= 2)
      value += __shfl_down_sync(0xFFFFFFFFU, value, offset);
    return value;
  }

  // It depends on the references alone, so it is worked out for the whole chunk at once.
  __device__ void normalize() const {
    const int tiles = (taps - 1 + frames + kTile - 1) / kTile;
    for (int task = thread_; task < mics * tiles; task += threads_) {
      const int m = task / tiles, first = task % tiles * kTile;
      T power[kTile] = {}, filtered[kTile];
      for (int pair = 0; pair < sources * references; ++pair) {
        correlate(
            this->estimate + static_cast<size_t>(m * sources + pair / references) * estimate_taps,
            x(pair % references, first + 2 - taps - estimate_taps), estimate_taps, filtered);
        for (int t = 0; t < kTile; ++t) power[t] += filtered[t] * filtered[t];
      }
      for (int t = 0; t < kTile; ++t) powers_[m * this->power_row() + first + t] = power[t];
    }
    __syncthreads();
    for (int task = thread_; task < mics * frames; task += threads_) {
      const T* window = powers_ + task / frames * this->power_row() + task % frames;
      T energy = 0;
      for (int i = 0; i < taps; ++i) energy += window[i];
      factors_[task] = normalizing_factor(energy, static_cast<T>(this->eps));
    }
  }

  // lags[i] = r(n − i, n)
  __device__ void recompute_lags(int n) {
    __syncthreads();
    for (int i = thread_; i < span(); i += threads_) {
      T sum = 0;
      for (int j = 0; j < references; ++j) {
        for (int back = 0; back < taps; ++back) sum += *x(j, n - back) * *x(j, n - back - i);
      }
      lags_[i] = sum;
    }
    __syncthreads();
    watch_ = {lags_[0]};
  }

  __device__ void slide_lags(int n) const {
    for (int i = thread_; i < span(); i += threads_) {
      T change = 0;
      for (int j = 0; j < references; ++j)
        change += *x(j, n) * *x(j, n - i) - *x(j, n - taps) * *x(j, n - taps - i);
      lags_[i] += change;
    }
  }

  // w̃ₖⱼᵀxⱼ over the next fold.
  __device__ void filter_settled(int start) const {
    constexpr int kTiles = kFold / kTile;
    for (int task = thread_; task < sources * references * kTiles; task += threads_) {
      const int pair = task / kTiles;
      T sums[kTile];
      correlate(settled_ + static_cast<size_t>(pair) * taps,
                x(pair % references, start + task % kTiles * kTile + 1 - taps), taps, sums);
      for (int t = 0; t < kTile; ++t) partial_[task * kTile + t] = sums[t];
    }
  }

  // One sample. A warp takes a source, and then a microphone.
  __device__ void advance(int start, int t) {
    const int n = start + t, warp = thread_ / kWarp, lane = thread_ % kWarp;
    if (watch_.is_stale(lags_[0], taps)) recompute_lags(n);

    for (int k = warp; k < sources; k += threads_ / kWarp) {
      T y = 0;
      for (int j = lane; j < references; j += kWarp)
        y += static_cast<T>(settled_scale_) * partial_[(k * references + j) * kFold + t];
      for (int i = lane; i <= delay() + t; i += kWarp)
        y += pending_[k * span() + delay() + t - i] * lags_[i];
      y = warp_sum(y);
      if (lane == 0)
        played_[(path_taps - 1 + t) * sources + k] =
            this->output[(path_taps - 1 + n) * sources + k] = y;
    }
    __syncthreads();

    for (int m = warp; m < mics; m += threads_ / kWarp) {
      const T* path = this->path + static_cast<size_t>(m) * path_taps * sources;
      T heard = 0;
      for (int i = lane; i < path_taps * sources; i += kWarp)
        heard += path[i] * played_[t * sources + i];
      heard = warp_sum(heard);
      if (lane != 0) continue;
      const T e = this->error[n * mics + m] -= heard;
      held_[n % block * mics + m] =
          (this->normalized ? e * factors_[m * frames + n] : e) * static_cast<T>(step_);
    }
    __syncthreads();

    if ((n + 1) % block == 0 || n + 1 == frames) take_step(delay() + t, n % block + 1);
    slide_lags(n + 1);
    __syncthreads();
  }

  // cₖ(n − l) += Σₘ ŝₘₖ[l]·μ·eₘ(n) for the `count` held times, the last of which is at `newest`.
  __device__ void take_step(int newest, int count) {
    const double leak = leakage(step_, this->l2, count);
    const int oldest = newest + 2 - count - estimate_taps;
    for (int k = 0; k < sources; ++k) {
      for (int a = (leak > 0 ? 0 : oldest) + thread_; a <= newest; a += threads_) {
        T change = -static_cast<T>(leak) * pending_[k * span() + a];
        for (int held = 0; held < count; ++held) {
          const int tap = a - oldest - held;
          if (tap < 0 || tap >= estimate_taps) continue;
          for (int m = 0; m < mics; ++m)
            change += this->estimate[static_cast<size_t>(m * sources + k) * estimate_taps + tap] *
                      held_[held * mics + m];
        }
        pending_[k * span() + a] += change;
      }
    }
    settled_scale_ *= 1 - leak;
  }

  // w̃ₖⱼ += Σₐ cₖ(a)·xⱼ(a) over the oldest `count` coefficients.
  __device__ void fold(int start, int count) {
    const int tiles = (taps + kTile - 1) / kTile;
    const auto leak = static_cast<T>(1 - settled_scale_);
    for (int task = thread_; task < sources * references * tiles; task += threads_) {
      const int pair = task / tiles, first = task % tiles * kTile;
      T sums[kTile];
      correlate(pending_ + pair / references * span(),
                x(pair % references, start - delay() + 1 - taps + first), count, sums);
      T* weights = settled_ + static_cast<size_t>(pair) * taps + first;
      for (int i = 0; i < kTile; ++i) {
        if (first + i < taps) weights[i] += sums[i] - leak * weights[i];
      }
    }
    settled_scale_ = 1;
  }

  // Every thread has these, and all hold the same values but for `thread_`.
  int thread_, threads_;
  double step_, settled_scale_ = 1;
  SlidingSumWatch<T> watch_;

  T* powers_;   // Σⱼₖ x′² as [mic][power_row]
  T* factors_;  // [mic][time]
  T* lags_;     // [span]
  T* pending_;  // c as [source][span]
  T* played_;   // y as [path_taps − 1 + fold][source]
  T* partial_;  // [source][reference][fold]
  T* held_;     // μ·e of the current block, normalised, as [time][mic]
  T* settled_;  // w̃
};

}  // namespace antiphase::kernel
