#include "kernel/least_squares.hpp"
#include <algorithm>
#include <cmath>

namespace antiphase::kernel {

LeastSquares::LeastSquares(const RlsOptions& options, Index size)
    : options_(options),
      size_(size),
      stride_(round_up(size, kTriangleStep)),
      regressor_(stride_),
      weights_(options.outputs * stride_),
      outputs_(options.outputs),
      lower_(row_start(stride_)),
      gain_(stride_),
      growth_(stride_, 1),
      product_(stride_),
      ceilings_(size) {
  const Index references = std::ssize(options.reference_priors);
  const Index first_tap = size - references * options.taps;
  for (Index i = 0; i < size_; ++i) {
    const RlsPrior& prior =
        i < first_tap ? options.prior : options.reference_priors[(i - first_tap) % references];
    lower_[row_start(i) + i] = prior.variance;
    ceilings_[i] = prior.ceiling;
  }
}

Index LeastSquares::row_start(Index row) {
  const Index step = row / kTriangleStep;
  return (step + 1) * kTriangleStep * (row - step * kTriangleStep / 2);
}

std::span<const double> LeastSquares::predict() {
  ops_.dots(outputs_.data(), weights_.data(), stride_, options_.outputs, regressor_.data(),
            stride_);
  return outputs_;
}

// With u = z/√(λ + xᵀz), the downdate is P − uuᵀ. It leaves u in `gain_`, and returns 1/√(λ + xᵀz).
double LeastSquares::update_gain() {
  double spread = 0;
  ops_.downdate_and_apply(lower_.data(), gain_.data(), growth_.data(), regressor_.data(),
                          product_.data(), stride_);
  ops_.dots(&spread, product_.data(), 0, 1, regressor_.data(), stride_);
  const double scale = 1 / std::sqrt(options_.forgetting + std::max(spread, 0.0));
  const double growth = 1 / std::sqrt(options_.forgetting);
  for (Index i = 0; i < size_; ++i) {
    gain_[i] = product_[i] * scale;
    growth_[i] = lower_[row_start(i) + i] - gain_[i] * gain_[i] < ceilings_[i] ? growth : 1;
  }
  return scale;
}

std::vector<double> LeastSquares::covariance() const {
  Buffer<double> lower = lower_, unused(stride_);
  ops_.downdate_and_apply(lower.data(), gain_.data(), growth_.data(), regressor_.data(),
                          unused.data(), stride_);
  std::vector<double> whole(size_ * size_);
  for (Index row = 0; row < size_; ++row) {
    for (Index i = 0; i <= row; ++i)
      whole[row * size_ + i] = whole[i * size_ + row] = lower[row_start(row) + i];
  }
  return whole;
}

void LeastSquares::set_covariance(std::span<const double> covariance) {
  for (Index row = 0; row < size_; ++row)
    std::copy_n(&covariance[row * size_], std::min(size_, round_up(row + 1, kTriangleStep)),
                &lower_[row_start(row)]);
  std::ranges::fill(gain_, 0);
  std::ranges::fill(growth_, 1);
}

}  // namespace antiphase::kernel
