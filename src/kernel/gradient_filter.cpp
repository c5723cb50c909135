#include "antiphase/kernel/gradient_filter.hpp"
#include <utility>

namespace antiphase::kernel {

template <class T>
GradientFilter<T>::GradientFilter(const FxlmsOptions& sizes, const DescentOptions& descent)
    : references_(sizes.references),
      sources_(sizes.estimate.inputs),
      mics_(sizes.estimate.outputs),
      block_(sizes.block),
      weights_(sources_, references_, sizes.taps, kMaxLanes),
      descent_(descent, sources_ * weights_.width()),
      gradient_(weights_.width() * (block_ > 1 ? sources_ : 1)),
      gains_(mics_),
      power_(mics_ * kMostFrames),
      samples_(1, weights_.width(), kMostFrames * references_),
      filtered_(sources_ * mics_, weights_.width(), kMostFrames * references_),
      path_input_(kMostFrames),
      path_output_(kMostFrames * mics_ * sources_) {
  FirMatrix each(mics_ * sources_, 1, sizes.estimate.taps);
  each.values = sizes.estimate.values;
  for (Index j = 0; j < references_; ++j) paths_.emplace_back(each, kMostFrames);
  if (sizes.eps) normalizer_.emplace(mics_, sizes.taps, kMostFrames, *sizes.eps);
}

template <class T>
Index GradientFilter<T>::feed(const T* reference, Index count) {
  count = std::min(count, kMostFrames);
  T* samples = samples_.extend(count * references_);
  std::copy_n(reference, count * references_, samples);
  fed_samples_ = samples;
  filter_references(reference, count);
  time_ = 0;
  return count;
}

template <class T>
void GradientFilter<T>::filter_references(const T* reference, Index count) {
  T* filtered = filtered_.extend(count * references_);
  fed_filtered_ = filtered;
  std::ranges::fill(power_, T{0});
  for (Index j = 0; j < references_; ++j) {
    for (Index t = 0; t < count; ++t) path_input_[t] = reference[t * references_ + j];
    paths_[j].process(path_input_.data(), count, path_output_.data());
    for (Index path = 0; path < mics_ * sources_; ++path) {
      const Index m = path / sources_;
      T* row = filtered + (path % sources_ * mics_ + m) * filtered_.stride() + j;
      for (Index t = 0; t < count; ++t) {
        const auto value = static_cast<T>(path_output_[t * mics_ * sources_ + path]);
        row[t * references_] = value;
        power_[m * kMostFrames + t] += value * value;
      }
    }
  }
  if (normalizer_) normalizer_->append(power_.data(), 0, count);
}

template <class T>
void GradientFilter<T>::process(T* output) {
  const Index width = weights_.width();
  ops_.dots(output, weights_.row(0), width, sources_,
            fed_samples_ + (time_ + 1) * references_ - width, width);
}

// A source's gradient is used while it is still in the cache.
template <class T>
void GradientFilter<T>::adapt(const T* error) {
  for (Index m = 0; m < mics_; ++m)
    gains_[m] = normalizer_ ? -error[m] * normalizer_->factor(m, time_) : -error[m];
  const Index width = weights_.width();
  const T* window = fed_filtered_ + ++time_ * references_ - width;
  const bool steps = ++held_ == block_;
  if (steps) descent_.begin(std::exchange(held_, 0));
  for (Index k = 0; k < sources_; ++k) {
    ops_.add_scaled(&gradient_[k * width % gradient_.size()],
                    window + k * mics_ * filtered_.stride(), filtered_.stride(), mics_,
                    gains_.data(), width);
    if (steps) descend(k);
  }
}

template <class T>
void GradientFilter<T>::descend(Index source) {
  T* gradient = &gradient_[source * weights_.width() % gradient_.size()];
  std::fill_n(gradient, weights_.padding(), T{0});
  descent_.apply(weights_.row(0), gradient, source * weights_.width(), weights_.width());
}

template <class T>
void GradientFilter<T>::finish() {
  if (held_ == 0) return;
  descent_.begin(std::exchange(held_, 0));
  for (Index k = 0; k < sources_; ++k) descend(k);
}

template class GradientFilter<float>;
template class GradientFilter<double>;

}  // namespace antiphase::kernel
