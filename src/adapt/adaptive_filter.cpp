#include "antiphase/adapt/adaptive_filter.hpp"

#include <algorithm>

#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

// Longer blocks are cheaper through the controller and Ŝ by FFT than as rows of x′.
constexpr Index kLongestFilteredBlock = 24;

torch::TensorOptions options_of(const Controller& controller) {
  return controller.parameters().at(0).options();
}

}  // namespace

AdaptiveFilter::AdaptiveFilter(Parts parts)
    : parts_(std::move(parts)),
      fir_(dynamic_cast<const Fir*>(parts_.controller.get())),
      identity_(parts_.estimate.is_identity()),
      needs_output_(std::ranges::any_of(parts_.losses, &Loss::needs_output)),
      past_(controller().history() + parts_.estimate.taps - 1),
      negated_estimate_(-to_tensor(parts_.estimate, options_of(controller()))),
      filtered_(to_tensor(parts_.estimate, options_of(controller()).dtype(torch::kFloat64)),
                controller().history() + 1),
      one_(torch::ones({}, options_of(controller()))) {}

torch::Tensor AdaptiveFilter::process(const torch::Tensor& reference) {
  feed(reference);
  return process(reference.size(1));
}

void AdaptiveFilter::feed(const torch::Tensor& reference) {
  TORCH_CHECK(reference.dim() == 3, "feed wants [run, time, reference], not ", reference.sizes());
  TORCH_CHECK(position_ == fed_, "feed came with ", fed_ - position_, " frames still to process");
  if (!reference_.defined())
    reference_ = reference.new_zeros({reference.size(0), past_, reference.size(2)});
  reference_ = torch::cat({last_frames(reference_, past_), reference.detach()}, 1);
  fed_ = reference.size(1);
  position_ = 0;
  filtered_is_current_ = parts_.eps.has_value();
  if (parts_.eps) {
    filtered_.compute(reference_);
    normalizers_ = filtered_.normalizers(*parts_.eps);
  }
}

bool AdaptiveFilter::uses_filtered_reference(Index count) const {
  return fir_ != nullptr && !identity_ && count <= kLongestFilteredBlock;
}

torch::Tensor AdaptiveFilter::process(Index count) {
  TORCH_CHECK(count > 0 && position_ + count <= fed_, "process wants ", count, " frames, but ",
              fed_ - position_, " are left of those fed");
  if (uses_filtered_reference(count)) {
    if (!std::exchange(filtered_is_current_, true)) filtered_.compute(reference_);
    error_share_ = filtered_.error_share(fir_->row(), position_, count);
    const torch::AutoGradMode record(needs_output_);
    const Index history = controller().history();
    output_ =
        controller().forward(frames(reference_, position_ + past_ - history, history + count));
  } else {
    // The paper's Figure 3: the last L − 1 outputs again, at today's weights, and then through Ŝ.
    const torch::Tensor recent = controller().forward(frames(reference_, position_, past_ + count));
    error_share_ = identity_ ? -recent : negated_estimate_(recent);
    output_ = last_frames(recent, count);
  }
  if (parts_.eps) error_share_ = error_share_ * frames(normalizers_, position_, count);
  position_ += count;
  return output_.requires_grad() ? output_.detach() : output_;
}

torch::Tensor AdaptiveFilter::cost(const torch::Tensor& error) const {
  torch::Tensor total;
  for (const auto& loss : parts_.losses) {
    const torch::Tensor term = loss->forward({error, output_, controller()});
    total = total.defined() ? total + term : term;
  }
  return total;
}

void AdaptiveFilter::adapt(const torch::Tensor& error) {
  TORCH_CHECK(error_share_.defined(), "adapt must follow process");
  TORCH_CHECK(error.sizes() == error_share_.sizes(), "adapt wants errors of shape ",
              error_share_.sizes(), ", not ", error.sizes());
  // The loss takes its value from the measured error and its gradient from −Ŝ∗y. That is
  // e + (z − z.detach()) without the two nodes: the operation that made z does not need it again.
  const torch::Tensor measured = std::exchange(error_share_, {});
  measured.tensor_data().copy_(error);
  parts_.optimizer->zero_grad();
  cost(measured).backward(one_);
  parts_.optimizer->step();
}

}  // namespace antiphase
