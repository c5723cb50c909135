#pragma once

#include <span>
#include <vector>
#include "simd/simd.hpp"

namespace antiphase::kernel {

/// What RLS assumes of one weight, in the units of that weight.
struct RlsPrior {
  /// The weight's entry on the diagonal of P(0), which is 1/δ.
  double variance = 100;
  /// Forgetting stops once the variance has reached this, so that P stays finite through silence
  /// and tones.
  double ceiling = 1e6;
};

struct RlsOptions {
  Index references = 1;
  Index outputs = 1;
  Index taps = 1;
  /// λ
  double forgetting = 1;
  /// For the taps of each reference. With one prior for each, no result depends on their units.
  std::vector<RlsPrior> reference_priors = {};
  /// For every other weight.
  RlsPrior prior = {};
};

/// Recursive least squares on any regressor x: z = Px, g = z/(λ + xᵀz), w += g·e,
/// P ← (P − g·zᵀ)/λ. The outputs share x, and so share P.
/// It is float64 throughout: in float32, P loses its positive definiteness.
class LeastSquares {
 public:
  /// `size` is the length of x. It ends in the references' samples, as [tap][reference].
  LeastSquares(const RlsOptions& options, Index size);

  std::span<double> regressor() { return std::span(regressor_).first(size_); }
  double& weight(Index output, Index i) { return weights_[output * stride_ + i]; }
  double weight(Index output, Index i) const { return weights_[output * stride_ + i]; }

  /// wᵀx for each output.
  std::span<const double> predict();
  template <class T>
  void learn(const T* error) {
    const double scale = update_gain();
    for (Index m = 0; m < options_.outputs; ++m) {
      const double amount = scale * error[m];
      ops_.add_scaled(&weights_[m * stride_], gain_.data(), 0, 1, &amount, stride_);
    }
  }

  /// P, whole and by rows.
  std::vector<double> covariance() const;
  void set_covariance(std::span<const double> covariance);

 private:
  double update_gain();
  static Index row_start(Index row);

  Simd<double> ops_ = simd<double>();
  RlsOptions options_;
  Index size_, stride_;
  Buffer<double> regressor_, weights_, outputs_;
  /// The lower part of P. Its last downdate, by `gain_` and `growth_`, waits for the next pass.
  Buffer<double> lower_;
  Buffer<double> gain_, growth_, product_;
  std::vector<double> ceilings_;
};

}  // namespace antiphase::kernel
