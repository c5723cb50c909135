#include "optim/curvature.hpp"

#include <torch/fft.h>

#include "antiphase/models/convolution.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

// A matrix product in each bin, of [run, row, column, bin]. With the bins last it is vectorised,
// which `bmm` over thousands of tiny matrices is not.
torch::Tensor per_bin_product(const torch::Tensor& a, const torch::Tensor& b) {
  torch::Tensor sum = a.narrow(2, 0, 1) * b.narrow(1, 0, 1);
  for (Index i = 1; i < a.size(2); ++i) sum.addcmul_(a.narrow(2, i, 1), b.narrow(1, i, 1));
  return sum;
}

torch::Tensor per_bin_adjoint(const torch::Tensor& a) {
  return a.transpose(1, 2).conj().resolve_conj();
}

}  // namespace

Curvature::Curvature(const FirMatrix& path, Index runs, Index references, Index taps,
                     const torch::Tensor& like)
    : taps_(taps),
      reach_(taps + path.taps - 1),
      size_(transform_size(2 * reach_)),
      identity_(path.is_identity()),
      path_gain_(energy(path.values) / static_cast<double>(path.inputs)) {
  const torch::TensorOptions options = like.options().dtype(torch::kFloat64);
  lags = torch::zeros({runs, references, references, reach_}, options);
  recent = torch::zeros({runs, references, reach_ - 1}, options);
  gains_ = torch::ones({1, 1, 1, 1}, options);
  if (identity_) return;
  path_ = spectrum_of(to_tensor(path, options).unsqueeze(0));
  gram_ = per_bin_product(per_bin_adjoint(path_), path_);
  const auto [values, vectors] = torch::linalg_eigh(gram_[0].permute({2, 0, 1}));
  gains_ = values.t().clamp_min(0).unsqueeze(2).unsqueeze(3);
  modes_ = vectors.permute({1, 2, 0}).unsqueeze(0).contiguous();
  modes_h_ = per_bin_adjoint(modes_).contiguous();
}

torch::Tensor Curvature::spectrum_of(const torch::Tensor& signal) const {
  return torch::fft::rfft(signal, size_);
}

torch::Tensor Curvature::taps_of(const torch::Tensor& spectrum) const {
  return torch::fft::irfft(spectrum, size_).narrow(3, 0, taps_);
}

// Old frames are scaled by √kept, so the lags stay those of a real signal: positive definite.
void Curvature::add(const torch::Tensor& reference, const torch::Tensor& kept) {
  window_ = torch::cat({recent * kept.sqrt().squeeze(3), reference.to(torch::kFloat64).mT()}, 2);
  recent = window_.narrow(2, reference.size(1), reach_ - 1).contiguous();
  lags = lags * kept + correlate(reference);
}

torch::Tensor Curvature::correlate(const torch::Tensor& signal) const {
  const Index size = transform_size(window_.size(2));
  const torch::Tensor late =
      torch::constant_pad_nd(signal.to(torch::kFloat64).mT(), {reach_ - 1, 0});
  const torch::Tensor products = torch::fft::rfft(late, size).unsqueeze(2) *
                                 torch::fft::rfft(window_, size).conj().unsqueeze(1);
  return torch::fft::irfft(products, size).narrow(3, 0, reach_);
}

torch::Tensor Curvature::through_path(const torch::Tensor& correlations) const {
  if (identity_) return correlations;
  return taps_of(per_bin_product(per_bin_adjoint(path_), spectrum_of(correlations)));
}

// The negative lags are the transposed positive ones.
torch::Tensor Curvature::cross_spectrum(const torch::Tensor& one_sided) const {
  const torch::Tensor half = spectrum_of(one_sided);
  return half + per_bin_adjoint(half) - one_sided.narrow(3, 0, 1);
}

torch::Tensor Curvature::diagonal() const {
  const torch::Tensor powers = lags.select(3, 0).diagonal(0, 1, 2);
  return ((powers + 1e-12 * powers.mean(1, true)) * path_gain_ + kTinyPower)
      .unsqueeze(1)
      .unsqueeze(3);
}

WeightMap Curvature::hessian(const torch::Tensor& effort) const {
  return [this, effort, cross = cross_spectrum(lags)](const torch::Tensor& weights) {
    const torch::Tensor outputs = per_bin_product(spectrum_of(weights), cross);
    return taps_of(
        (identity_ ? outputs : per_bin_product(gram_, outputs)).addcmul(outputs, effort));
  };
}

WeightMap Curvature::effort() const {
  return [this, cross = cross_spectrum(lags)](const torch::Tensor& weights) {
    return taps_of(per_bin_product(spectrum_of(weights), cross));
  };
}

WeightMap Curvature::ringing() const {
  if (reach_ == 1) return [](const torch::Tensor& weights) { return torch::zeros_like(weights); };
  return [this, last = spectrum_of(recent).unsqueeze(2)](const torch::Tensor& weights) {
    const torch::Tensor outputs = per_bin_product(spectrum_of(weights), last);
    const torch::Tensor heard =
        torch::fft::irfft(identity_ ? outputs : per_bin_product(path_, outputs), size_);
    heard.narrow(3, 0, reach_ - 1).zero_();
    const torch::Tensor tail = spectrum_of(heard);
    return taps_of((identity_ ? tail : per_bin_product(per_bin_adjoint(path_), tail)) *
                   per_bin_adjoint(last));
  };
}

// Inverts each bin, one eigenvector of ŜᴴŜ at a time. A triangular window on the lags keeps the
// cross-spectrum positive (T. Chan, 1988). The floor keeps that inverse from ringing far past N
// taps, where cutting it off would spoil it.
WeightMap Curvature::preconditioner(const torch::Tensor& effort, double floor) const {
  const torch::Tensor window =
      1 - torch::arange(taps_, lags.options()) / static_cast<double>(taps_);
  const torch::Tensor cross =
      cross_spectrum(lags.narrow(3, 0, taps_) * window).permute({0, 3, 1, 2}).unsqueeze(1);
  const torch::Tensor matrices = cross * (gains_ + effort.unsqueeze(4)) +
                                 torch::diag_embed(floor * diagonal().squeeze(3)).unsqueeze(1);
  // [run, mode, reference, reference, bin]
  const torch::Tensor inverses =
      (lags.size(1) == 1 ? matrices.reciprocal() : std::get<0>(torch::linalg_inv_ex(matrices)))
          .permute({0, 1, 3, 4, 2})
          .contiguous();
  return [this, inverses](const torch::Tensor& gradient) {
    torch::Tensor bins = spectrum_of(gradient);
    if (!identity_) bins = per_bin_product(modes_h_, bins);
    torch::Tensor solved = bins.narrow(2, 0, 1) * inverses.select(2, 0);
    for (Index j = 1; j < bins.size(2); ++j)
      solved.addcmul_(bins.narrow(2, j, 1), inverses.select(2, j));
    return taps_of(identity_ ? solved : per_bin_product(modes_, solved));
  };
}

ConjugateGradient::ConjugateGradient(WeightMap matrix, WeightMap preconditioner,
                                     const torch::Tensor& target)
    : solution(torch::zeros_like(target)),
      residual(target.clone()),
      matrix_(std::move(matrix)),
      preconditioner_(std::move(preconditioner)) {}

torch::Tensor ConjugateGradient::iterate() {
  const auto ratio = [](const torch::Tensor& top, const torch::Tensor& bottom) {
    return torch::where(bottom > kTinyPower, top / bottom, 0);
  };
  const torch::Tensor guess = preconditioner_(residual);
  const torch::Tensor alignment = run_dot(residual, guess);
  direction_ =
      direction_.defined() ? guess.addcmul(direction_, ratio(alignment, alignment_)) : guess;
  alignment_ = alignment;
  const torch::Tensor image = matrix_(direction_);
  const torch::Tensor length = ratio(alignment, run_dot(direction_, image));
  solution.addcmul_(direction_, length);
  residual.addcmul_(image, length, -1);
  return length * alignment;
}

}  // namespace antiphase
