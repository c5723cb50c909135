#pragma once

#include <algorithm>
#include "kernel/least_squares.hpp"

namespace antiphase::kernel {

/// An FIR filter under `LeastSquares`, with no secondary path. It has the calls of `Fxlms`.
template <class T>
class Rls {
 public:
  explicit Rls(const RlsOptions& options)
      : options_(options), solver_(options, options.references * options.taps) {}

  Index feed(const T* reference, Index count);
  void process(T* output) { std::ranges::copy(solver_.predict(), output); }
  void adapt(const T* error) { solver_.learn(error); }
  FirMatrix weights() const;
  void set_weights(const FirMatrix& weights);
  std::vector<double> memory() const { return solver_.covariance(); }
  void set_memory(std::span<const double> memory) { solver_.set_covariance(memory); }

 private:
  RlsOptions options_;
  LeastSquares solver_;  // x is [tap][reference]
};

}  // namespace antiphase::kernel
