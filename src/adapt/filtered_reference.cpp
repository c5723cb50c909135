#include "antiphase/adapt/filtered_reference.hpp"

namespace antiphase {

FilteredReference::FilteredReference(const torch::Tensor& estimate, Index taps)
    : mics_(estimate.size(0)),
      taps_(taps),
      negated_estimate_(-estimate.flatten(0, 1).unsqueeze(1)) {}

// In float64: an FFT leaves rounding noise where x′ should be zero, and a small ε would amplify it.
void FilteredReference::compute(const torch::Tensor& window) {
  const Index runs = window.size(0);
  const torch::Tensor each_reference =
      window.to(torch::kFloat64).transpose(1, 2).flatten(0, 1).unsqueeze(2);
  negated_ = negated_estimate_(each_reference)
                 .unflatten(2, {mics_, -1})
                 .unflatten(0, {runs, -1})
                 .permute({0, 3, 2, 1, 4})
                 .to(window.scalar_type(), false, true, torch::MemoryFormat::Contiguous)
                 .flatten(3);
}

torch::Tensor FilteredReference::normalizers(double eps) const {
  const torch::Tensor power = negated_.square().sum(3).to(torch::kFloat64);
  const torch::Tensor running = torch::constant_pad_nd(power, {1, 0}).cumsum(2);
  const Index count = power.size(2) - taps_ + 1;
  const torch::Tensor sums = running.narrow(2, taps_, count) - running.narrow(2, 0, count);
  // With no signal there is no gradient, whatever ε is.
  return ((sums > 0) / (sums + eps)).mT().to(negated_.scalar_type()).contiguous();
}

torch::Tensor FilteredReference::error_share(const torch::Tensor& row, Index start,
                                             Index count) const {
  const Index runs = negated_.size(0);
  const Index width = row.size(2);
  const Index frame = negated_.size(3);
  const Index mic_stride = negated_.size(2) * frame;
  if (count == 1) {
    return torch::bmm(row, negated_.as_strided({runs, width, mics_},
                                               {mics_ * mic_stride, 1, mic_stride}, start * frame));
  }
  const torch::Tensor regressors = negated_.as_strided(
      {runs, count, mics_, width}, {mics_ * mic_stride, frame, mic_stride, 1}, start * frame);
  return torch::bmm(row, regressors.flatten(1, 2).mT()).view({runs, count, mics_});
}

}  // namespace antiphase
