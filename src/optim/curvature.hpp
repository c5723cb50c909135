#pragma once

#include <torch/types.h>

#include <functional>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Keeps a quotient finite in digital silence.
inline constexpr double kTinyPower = 1e-200;

/// A linear map of FIR weights [run, source, reference, tap], in float64.
using WeightMap = std::function<torch::Tensor(const torch::Tensor&)>;

/// The Hessian of ½Σ(Ŝ∗w∗x)² in the weights w, which is never formed.
///
/// It is block Toeplitz, and in each frequency bin it maps W to ŜᴴŜ·W·R, with R the references'
/// cross-spectrum. So it is held as their correlations over N + L − 1 lags, and applied by FFT.
class Curvature {
 public:
  /// `path` is [mic, source, tap]. `like` gives the device.
  Curvature(const FirMatrix& path, Index runs, Index references, Index taps,
            const torch::Tensor& like);

  /// Adds the frames [run, T, reference], after scaling the weight of all earlier ones by `kept`,
  /// [run, 1, 1, 1].
  void add(const torch::Tensor& reference, const torch::Tensor& kept);
  /// Σₙ a(n)·x(n − τ) over the frames last added, as [run, channel, reference, τ].
  torch::Tensor correlate(const torch::Tensor& signal) const;
  /// Such correlations of the microphones, back through Ŝ to the weights.
  torch::Tensor through_path(const torch::Tensor& correlations) const;

  /// The Hessian of ½Σ(Ŝ∗y)² + ½·effort·Σy², where y = w∗x rings out after the last frame.
  WeightMap hessian(const torch::Tensor& effort) const;
  /// That of ½Σy² alone.
  WeightMap effort() const;
  /// The share of the ringing. Without it, the Hessian is exactly that of the frames so far.
  WeightMap ringing() const;
  /// About the inverse of `hessian` plus `floor` times `diagonal`.
  WeightMap preconditioner(const torch::Tensor& effort, double floor) const;

  /// Σₘ‖ŝₘₖ‖², averaged over the sources.
  double path_gain() const { return path_gain_; }
  /// The diagonal of the Hessian, averaged over the sources, as [run, 1, reference, 1]. Never zero.
  torch::Tensor diagonal() const;

  /// The state: the lags [run, reference, reference, τ], and the latest frames [run, reference, τ].
  torch::Tensor lags, recent;

 private:
  torch::Tensor spectrum_of(const torch::Tensor& signal) const;
  torch::Tensor taps_of(const torch::Tensor& spectrum) const;
  torch::Tensor cross_spectrum(const torch::Tensor& one_sided) const;

  Index taps_, reach_, size_;
  bool identity_;
  double path_gain_;
  torch::Tensor path_, gram_;      // Ŝ and ŜᴴŜ as [1, row, column, bin]
  torch::Tensor modes_, modes_h_;  // the eigenvectors of ŜᴴŜ, and their adjoint
  torch::Tensor gains_;            // its eigenvalues, as [mode, bin, 1, 1]
  torch::Tensor window_;           // [run, reference, reach − 1 + T]
};

/// ⟨a, b⟩ of each run, as [run, 1, 1, 1].
inline torch::Tensor run_dot(const torch::Tensor& a, const torch::Tensor& b) {
  return (a * b).sum({1, 2, 3}, true);
}

/// Preconditioned conjugate gradients on A·x = b, from zero, for each run apart.
class ConjugateGradient {
 public:
  ConjugateGradient(WeightMap matrix, WeightMap preconditioner, const torch::Tensor& target);

  /// Returns how far that lowered xᵀAx − 2bᵀx, as [run, 1, 1, 1].
  torch::Tensor iterate();

  /// x, and b − A·x.
  torch::Tensor solution, residual;

 private:
  WeightMap matrix_, preconditioner_;
  torch::Tensor direction_, alignment_;
};

}  // namespace antiphase
