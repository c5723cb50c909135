#include "antiphase/kernel/rls.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase::kernel {

template <class T>
Rls<T>::Rls(const RlsOptions& options)
    : options_(options),
      size_(options.references * options.taps),
      stride_(round_up(size_, ops_.lanes)),
      regressor_(stride_),
      weights_(options.outputs * stride_),
      covariance_(size_ * stride_),
      outputs_(options.outputs),
      gain_(stride_),
      growth_(stride_) {
  for (Index i = 0; i < size_; ++i) covariance_[i * stride_ + i] = options.variance;
}

template <class T>
Index Rls<T>::feed(const T* reference, Index /*count*/) {
  const auto newest = regressor_.begin();
  std::shift_right(newest, newest + size_, options_.references);
  std::copy_n(reference, options_.references, newest);
  return 1;
}

template <class T>
void Rls<T>::process(T* output) {
  ops_.dots(outputs_.data(), weights_.data(), stride_, options_.outputs, regressor_.data(),
            stride_);
  std::ranges::copy(outputs_, output);
}

// With u = z/√(λ + xᵀz), the downdate is P − uuᵀ, which rounds to an exactly symmetric matrix.
template <class T>
void Rls<T>::adapt(const T* error) {
  double spread = 0;
  ops_.dots(gain_.data(), covariance_.data(), stride_, size_, regressor_.data(), stride_);
  ops_.dots(&spread, gain_.data(), 0, 1, regressor_.data(), stride_);
  const double scale = 1 / std::sqrt(options_.forgetting + std::max(spread, 0.0));
  const double growth = 1 / std::sqrt(options_.forgetting);
  for (Index i = 0; i < size_; ++i) {
    gain_[i] *= scale;
    growth_[i] = covariance_[i * stride_ + i] - gain_[i] * gain_[i] < options_.ceiling ? growth : 1;
  }
  for (Index m = 0; m < options_.outputs; ++m) {
    const double amount = scale * error[m];
    ops_.add_scaled(&weights_[m * stride_], gain_.data(), 0, 1, &amount, stride_);
  }
  ops_.downdate(covariance_.data(), size_, gain_.data(), growth_.data(), stride_);
}

template <class T>
FirMatrix Rls<T>::weights() const {
  FirMatrix weights(options_.outputs, options_.references, options_.taps);
  for (Index m = 0; m < weights.outputs; ++m) {
    for (Index i = 0; i < size_; ++i)
      weights(m, i % weights.inputs, i / weights.inputs) = weights_[m * stride_ + i];
  }
  return weights;
}

template <class T>
void Rls<T>::set_weights(const FirMatrix& weights) {
  for (Index m = 0; m < weights.outputs; ++m) {
    for (Index i = 0; i < size_; ++i)
      weights_[m * stride_ + i] = weights(m, i % weights.inputs, i / weights.inputs);
  }
}

// P, without the padding of its rows.
template <class T>
std::vector<double> Rls<T>::memory() const {
  std::vector<double> values(size_ * size_);
  for (Index row = 0; row < size_; ++row)
    std::copy_n(&covariance_[row * stride_], size_, &values[row * size_]);
  return values;
}

template <class T>
void Rls<T>::set_memory(std::span<const double> memory) {
  for (Index row = 0; row < size_; ++row)
    std::copy_n(&memory[row * size_], size_, &covariance_[row * stride_]);
}

template class Rls<float>;
template class Rls<double>;

}  // namespace antiphase::kernel
