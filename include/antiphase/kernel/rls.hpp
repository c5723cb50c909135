#pragma once

#include <algorithm>
#include "antiphase/kernel/filter.hpp"
#include "antiphase/kernel/least_squares.hpp"

namespace antiphase::kernel {

/// An FIR filter under `LeastSquares`, with no secondary path.
template <class T>
class Rls final : public Filter<T> {
 public:
  explicit Rls(const RlsOptions& options)
      : options_(options), solver_(options, options.references * options.taps) {}

  Index feed(const T* reference, Index count) override;
  void process(T* output) override { std::ranges::copy(solver_.predict(), output); }
  void adapt(const T* error) override { solver_.learn(error); }
  FirMatrix weights() const override;
  void set_weights(const FirMatrix& weights) override;
  std::vector<double> memory() const override { return solver_.covariance(); }
  void set_memory(std::span<const double> memory) override { solver_.set_covariance(memory); }

 private:
  RlsOptions options_;
  LeastSquares solver_;  // x is [tap][reference]
};

}  // namespace antiphase::kernel
