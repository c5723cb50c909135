#include "antiphase/adapt/filtered_reference.hpp"

#include "antiphase/models/tensors.hpp"

namespace antiphase {

FilteredReference::FilteredReference(const torch::Tensor& estimate, Index taps,
                                     torch::Dtype precision)
    : mics_(estimate.size(0)),
      taps_(taps),
      precision_(precision),
      by_fft_(-estimate.flatten(0, 1).unsqueeze(1)),
      directly_(-estimate.flatten(0, 1).unsqueeze(1).to(precision)) {}

torch::Tensor FilteredReference::filtered(FixedFilter& filter, const torch::Tensor& window) const {
  return filter(window.transpose(1, 2).flatten(0, 1).unsqueeze(2))
      .unflatten(2, {mics_, -1})
      .unflatten(0, {window.size(0), -1})
      .permute({0, 3, 2, 1, 4})
      .to(precision_, false, true, torch::MemoryFormat::Contiguous)
      .flatten(3);
}

// An FFT leaves rounding noise where x′ should be zero. A small ε would amplify it, so the FFT is
// in float64. Adam, Adagrad and an L1 cost make a whole first step of any gradient but zero, so at
// the start the noise is removed too.
void FilteredReference::compute(const torch::Tensor& window, bool with_power, bool at_start) {
  constexpr double kRoundingNoise = 1e-14;
  negated_ = filtered(by_fft_, window.to(torch::kFloat64));
  if (at_start) {
    const torch::Tensor size = negated_.abs();
    negated_.masked_fill_(size <= kRoundingNoise * size.amax(2, true), 0);
  }
  if (with_power) power_ = negated_.square().sum(3);
}

void FilteredReference::append(const torch::Tensor& window, Index count) {
  const auto extend_by = [&](torch::Tensor& line, const torch::Tensor& more) {
    line = torch::cat({line.narrow(2, line.size(2) - taps_ + 1, taps_ - 1), more}, 2);
  };
  const torch::Tensor latest =
      filtered(directly_, last_frames(window, directly_.history() + count));
  extend_by(negated_, latest);
  if (power_.defined()) extend_by(power_, latest.square().sum(3));
  appends_ = true;
}

torch::Tensor FilteredReference::normalizers(double eps) const {
  torch::Tensor sums;
  if (appends_) {
    sums = power_.unfold(2, taps_, 1).sum(3);
  } else {
    const torch::Tensor running =
        torch::constant_pad_nd(power_.to(torch::kFloat64), {1, 0}).cumsum(2);
    const Index count = power_.size(2) - taps_ + 1;
    sums = running.narrow(2, taps_, count) - running.narrow(2, 0, count);
  }
  // With no signal there is no gradient, whatever ε is.
  return ((sums > 0) / (sums + eps)).mT().to(precision_).contiguous();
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

void FilteredReference::save(NamedArrays& history) const {
  if (!appends_) return;
  history["filtered"] = to_array(negated_);
  if (power_.defined()) history["filtered_power"] = to_array(power_);
}

void FilteredReference::load(const NamedArrays& history) {
  if (history.contains("filtered")) negated_ = to_tensor(history.at("filtered"), precision_);
  if (history.contains("filtered_power"))
    power_ = to_tensor(history.at("filtered_power"), precision_);
}

}  // namespace antiphase
