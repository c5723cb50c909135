#pragma once

#include "antiphase/kernel/filter.hpp"
#include "antiphase/kernel/simd.hpp"

namespace antiphase::kernel {

struct RlsOptions {
  Index references = 1;
  Index outputs = 1;
  Index taps = 1;
  /// λ
  double forgetting = 1;
  /// The diagonal of P(0), which is 1/δ.
  double variance = 100;
  /// Forgetting stops for a weight whose variance has reached this, so that P stays finite
  /// through silence and tones.
  double ceiling = 1e6;
};

/// Recursive least squares with no secondary path: z = Px, g = z/(λ + xᵀz), w += g·e,
/// P ← (P − g·zᵀ)/λ. The outputs share their regressor, and so share P.
/// P and the weights are float64 whatever T is: in float32, P loses its positive definiteness.
template <class T>
class Rls final : public Filter<T> {
 public:
  explicit Rls(const RlsOptions& options);

  Index feed(const T* reference, Index count) override;
  void process(T* output) override;
  void adapt(const T* error) override;
  FirMatrix weights() const override;
  void set_weights(const FirMatrix& weights) override;
  std::vector<double> memory() const override;
  void set_memory(std::span<const double> memory) override;

 private:
  Simd<double> ops_ = simd<double>();
  RlsOptions options_;
  Index size_, stride_;
  Buffer<double> regressor_;   // [tap][reference]
  Buffer<double> weights_;     // [output][tap][reference]
  Buffer<double> covariance_;  // P
  Buffer<double> outputs_, gain_, growth_;
};

}  // namespace antiphase::kernel
