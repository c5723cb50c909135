#include "kernel/fxlms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace antiphase::kernel {
namespace {

// A sample costs about (2J + K)·F for the lags of a fold of F, and 25·JKN/F for its FFTs.
Index fold_size(const FxlmsOptions& options) {
  const Index sources = options.estimate.inputs;
  const Index balance =
      25 * options.references * sources * options.taps / (2 * options.references + sources);
  return fft_bins(std::lround(0.7 * std::sqrt(balance)));
}

}  // namespace

template <class T>
Fxlms<T>::Fxlms(const FxlmsOptions& options)
    : references_(options.references),
      sources_(options.estimate.inputs),
      mics_(options.estimate.outputs),
      taps_(options.taps),
      path_taps_(options.estimate.taps),
      block_(options.block),
      step_(options.step),
      l2_(options.l2),
      rule_(options.rule),
      fft_(fold_size(options)),
      fold_(fft_.bins()),
      delay_(round_up(path_taps_ - 1 + block_ - 1, fold_)),
      path_stride_(round_up(path_taps_, fft_.ops().lanes)),
      pending_stride_(delay_ + fold_ + kMaxLanes),
      estimate_(sources_ * mics_ * path_stride_),
      settled_(sources_ * references_ * round_up(taps_, fold_)),
      settled_filter_(fft_, FirMatrix(sources_, references_, taps_)),
      settled_output_(sources_ * fold_),
      pending_(sources_ * pending_stride_),
      audible_(pending_stride_),
      history_(references_, settled_filter_.partitions() + delay_ / fold_ + 1, fold_),
      correlation_(references_, taps_, delay_ + fold_, fold_),
      reversed_(references_ * sources_ * round_up(taps_, fft_.ops().lanes)),
      power_(mics_ * fold_),
      filtered_(sources_ * mics_),
      held_(block_ * mics_),
      last_held_(mics_),
      coefficients_(2 * fold_),
      product_(2 * fold_),
      change_(2 * fold_) {
  for (Index k = 0; k < sources_; ++k) {
    for (Index m = 0; m < mics_; ++m) {
      for (Index l = 0; l < path_taps_; ++l) {
        estimate_[(k * mics_ + m) * path_stride_ + path_taps_ - 1 - l] =
            static_cast<T>(options.estimate(m, k, l));
      }
    }
  }
  if (!options.eps) return;
  normalizer_.emplace(mics_, taps_, fold_, *options.eps);
  estimate_filter_.emplace(fft_, options.estimate);
}

template <class T>
Index Fxlms<T>::feed(const T* reference, Index count) {
  if (time_ == fold_) fold();
  // FFTs cost the same for one frame as for a fold.
  const bool by_fft = count >= fold_ / 16;
  count = history_.append(fft_, reference, count, by_fft);
  correlation_.append(history_, count);
  const Index first = history_.filled() - count;
  if (by_fft) filter_by_fft();
  for (Index t = first; !by_fft && t < first + count; ++t) filter_directly(t);
  if (normalizer_) normalizer_->append(power_.data(), first, count);
  return count;
}

// w̃ᵀX and the power of x′, over the fold so far.
template <class T>
void Fxlms<T>::filter_by_fft() {
  for (Index k = 0; k < sources_; ++k)
    std::copy_n(settled_filter_.apply(fft_, k, history_), fold_, &settled_output_[k * fold_]);
  if (!normalizer_) return;
  std::ranges::fill(power_, T{0});
  for (Index path = 0; path < mics_ * sources_; ++path) {
    const Index m = path / sources_;
    for (Index j = 0; j < references_; ++j)
      fft_.ops().add_squares(&power_[m * fold_],
                             estimate_filter_->apply_one(fft_, m, path % sources_, history_, j),
                             fold_);
  }
}

// The same at one time.
template <class T>
void Fxlms<T>::filter_directly(Index time) {
  const Simd<T>& ops = fft_.ops();
  const Index width = round_up(taps_, ops.lanes);
  for (Index pair = 0; !reversed_is_current_ && pair < sources_ * references_; ++pair) {
    const T* taps = &settled_[pair * round_up(taps_, fold_)];
    std::reverse_copy(taps, taps + taps_,
                      &reversed_[(pair % references_ * sources_ + pair / references_) * width]);
  }
  reversed_is_current_ = true;
  for (Index k = 0; k < sources_; ++k) settled_output_[k * fold_ + time] = 0;
  for (Index m = 0; m < mics_; ++m) power_[m * fold_ + time] = 0;
  for (Index j = 0; j < references_; ++j) {
    ops.dots(filtered_.data(), &reversed_[j * sources_ * width], width, sources_,
             correlation_.samples(j, time + 1 - taps_), width);
    for (Index k = 0; k < sources_; ++k) settled_output_[k * fold_ + time] += filtered_[k];
    if (!normalizer_) continue;
    ops.dots(filtered_.data(), estimate_.data(), path_stride_, sources_ * mics_,
             correlation_.samples(j, time + 1 - path_taps_), path_stride_);
    for (Index k = 0; k < sources_; ++k) {
      for (Index m = 0; m < mics_; ++m)
        power_[m * fold_ + time] += filtered_[k * mics_ + m] * filtered_[k * mics_ + m];
    }
  }
}

template <class T>
void Fxlms<T>::process(T* output) {
  const Simd<T>& ops = fft_.ops();
  correlation_.slide(time_);
  audible_[delay_ + time_] = correlation_.energy() > 0 ? 1 : 0;
  const Index length = (delay_ + time_ + ops.lanes - 1) & -ops.lanes;
  ops.dots(output, pending(0), pending_stride_, sources_, correlation_.lags() + fold_ - 1 - time_,
           length);
  const auto scale = static_cast<T>(settled_scale_);
  for (Index k = 0; k < sources_; ++k) output[k] += scale * settled_output_[k * fold_ + time_];
  T* gains = &held_[played_count_++ * mics_];
  for (Index m = 0; m < mics_; ++m) gains[m] = normalizer_ ? normalizer_->factor(m, time_) : 1;
  ++time_;
}

template <class T>
void Fxlms<T>::adapt(const T* error) {
  T* gains = &held_[held_count_++ * mics_];
  for (Index m = 0; m < mics_; ++m) {
    gains[m] *= error[m];
    held_energy_ += static_cast<double>(error[m]) * error[m];
  }
  if (held_count_ == block_) take_step();
}

template <class T>
void Fxlms<T>::finish() {
  if (held_count_ > 0) take_step();
}

// w ← (1 − μ·l2·B)·w, then for each held time n: cₖ(n − l) += Σₘ ŝₘₖ[l]·μ·eₘ(n).
template <class T>
void Fxlms<T>::take_step() {
  const Simd<T>& ops = fft_.ops();
  if (const auto* rule = std::get_if<GradientAdaptiveStep>(&rule_)) adapt_step_to_gradients(*rule);
  for (Index i = 0; i < held_count_ * mics_; ++i) held_[i] *= static_cast<T>(step_);
  if (l2_ > 0) {
    const double leak = leakage(step_, l2_, held_count_);
    const auto loss = static_cast<T>(-leak);
    ops.add_scaled(pending(0), pending(0), 0, 1, &loss, std::ssize(pending_));
    settled_scale_ *= 1 - leak;
  }
  const Index oldest = delay_ + time_ - held_count_ + 1 - path_taps_;
  for (Index k = 0; k < sources_; ++k) {
    for (Index held = 0; held < held_count_; ++held) {
      ops.add_scaled(pending(k) + oldest + held, &estimate_[k * mics_ * path_stride_], path_stride_,
                     mics_, &held_[held * mics_], path_stride_);
    }
  }
  if (const auto* rule = std::get_if<VariableStep>(&rule_))
    step_ = rule->next(step_, held_energy_ / static_cast<double>(held_count_));
  held_count_ = played_count_ = 0;
  held_energy_ = 0;
}

// With no secondary path, g(n)ᵀg(n−1) = e(n)ᵀe(n−1)·r(n−1, n).
template <class T>
void Fxlms<T>::adapt_step_to_gradients(const GradientAdaptiveStep& rule) {
  double product = 0;
  for (Index m = 0; m < mics_; ++m)
    product += static_cast<double>(held_[m]) * std::exchange(last_held_[m], held_[m]);
  step_ = rule.next(step_, product * correlation_.lags()[delay_ + fold_ - 2]);
}

// w̃ₖⱼ[i] += Σₐ cₖ(a)·xⱼ(a − i) over the oldest fold of coefficients: a correlation, by FFT.
template <class T>
void Fxlms<T>::fold() {
  const Simd<T>& ops = fft_.ops();
  const Index partitions = settled_filter_.partitions();
  const auto leak = static_cast<T>(1 - settled_scale_);
  const auto drop_oldest = [&](T* row) {
    std::fill(std::copy(row + fold_, row + fold_ + delay_, row), row + pending_stride_, T{0});
  };
  for (Index k = 0; k < sources_; ++k) {
    // A silent window adds nothing, but its coefficient can be huge and drown the FFT in rounding.
    for (Index a = 0; a < fold_; ++a) pending(k)[a] *= audible_[a];
    fft_.forward(fft_.zeros(), pending(k), coefficients_.data());
    drop_oldest(pending(k));
    for (Index j = 0; j < references_; ++j) {
      for (Index p = 0; p < partitions; ++p) {
        ops.spectral_correlate(product_.data(), coefficients_.data(),
                               history_.spectra(j)[delay_ / fold_ + p], fold_);
        fft_.inverse(product_.data(), change_.data());
        const Index used = std::min(fold_, taps_ - p * fold_);
        std::fill(&change_[used], &change_[fold_], T{0});
        T* taps = &settled_[((k * references_ + j) * partitions + p) * fold_];
        ops.add_leaking(taps, change_.data(), leak, fold_);
        settled_filter_.set(fft_, k, j, p, taps);
      }
    }
  }
  drop_oldest(audible_.data());
  settled_scale_ = 1;
  reversed_is_current_ = false;
  time_ = 0;
}

template <class T>
FirMatrix Fxlms<T>::weights() const {
  FirMatrix weights(sources_, references_, taps_);
  const Index length = round_up(taps_, kMaxLanes);
  Buffer<T> oldest_first(length);
  for (Index k = 0; k < sources_; ++k) {
    for (Index j = 0; j < references_; ++j) {
      std::ranges::fill(oldest_first, T{0});
      fft_.ops().add_scaled(oldest_first.data(), correlation_.samples(j, 1 - delay_ - taps_), 1,
                            delay_ + time_, &pending_[k * pending_stride_], length);
      const T* settled = &settled_[(k * references_ + j) * round_up(taps_, fold_)];
      for (Index i = 0; i < taps_; ++i) {
        weights(k, j, i) = settled_scale_ * settled[i] + oldest_first[taps_ - 1 - i];
      }
    }
  }
  return weights;
}

template <class T>
void Fxlms<T>::set_weights(const FirMatrix& weights) {
  std::ranges::copy(weights.tap_range(0, round_up(taps_, fold_)).values, settled_.begin());
  settled_filter_ = PartitionedFilter<T>(fft_, weights);
  settled_scale_ = 1;
  reversed_is_current_ = false;
  std::ranges::fill(pending_, T{0});
}

template <class T>
void Fxlms<T>::scale_weights(double factor) {
  for (Buffer<T>* values : {&settled_, &settled_output_, &pending_}) {
    for (T& value : *values) value = factor > 0 ? static_cast<T>(factor * value) : 0;
  }
  const Index partitions = settled_filter_.partitions();
  for (Index i = 0; i < sources_ * references_ * partitions; ++i) {
    settled_filter_.set(fft_, i / partitions / references_, i / partitions % references_,
                        i % partitions, &settled_[i * fold_]);
  }
  reversed_is_current_ = false;
}

// A rule's step, then the last errors.
template <class T>
std::vector<double> Fxlms<T>::memory() const {
  if (std::holds_alternative<std::monostate>(rule_)) return {};
  std::vector<double> values{step_};
  std::ranges::copy(last_held_, std::back_inserter(values));
  return values;
}

template <class T>
void Fxlms<T>::set_memory(std::span<const double> memory) {
  if (memory.empty()) return;
  step_ = memory[0];
  std::ranges::copy(memory.subspan(1), last_held_.begin());
}

template class Fxlms<float>;
template class Fxlms<double>;

}  // namespace antiphase::kernel
