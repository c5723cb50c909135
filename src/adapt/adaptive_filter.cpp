#include "antiphase/adapt/adaptive_filter.hpp"

#include <fmt/format.h>
#include <torch/serialize.h>

#include <algorithm>
#include <sstream>

#include "antiphase/core/saturation.hpp"
#include "antiphase/models/members.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

using Needs = ObservingOptimizer::Needs;

// Longer blocks are cheaper through the controller and Ŝ by FFT than as rows of x′.
constexpr Index kLongestFilteredBlock = 6;

torch::TensorOptions options_of(const Controller& controller) {
  return controller.parameters().at(0).options();
}

}  // namespace

AdaptiveFilter::AdaptiveFilter(Parts parts)
    : parts_(std::move(parts)),
      fir_(dynamic_cast<const Fir*>(parts_.controller.get())),
      observer_(dynamic_cast<ObservingOptimizer*>(parts_.optimizer.get())),
      needs_(observer_ != nullptr ? observer_->needs() : Needs::kGradient),
      identity_(parts_.estimate.is_identity()),
      needs_output_(std::ranges::any_of(parts_.losses, &Loss::needs_output)),
      past_(controller().history() + parts_.estimate.taps - 1),
      negated_estimate_(-to_tensor(parts_.estimate, options_of(controller()))),
      filtered_(to_tensor(parts_.estimate, options_of(controller()).dtype(torch::kFloat64)),
                controller().history() + 1),
      stepper_(parts_.optimizer, parts_.control),
      one_(torch::ones({}, options_of(controller()))) {
  if (parts_.weighting) weighting_.emplace(to_tensor(*parts_.weighting, one_.options()));
}

torch::Tensor AdaptiveFilter::process(const torch::Tensor& reference) {
  feed(reference);
  return process(reference.size(1));
}

void AdaptiveFilter::feed(const torch::Tensor& reference) {
  TORCH_CHECK(reference.dim() == 3, "feed wants [run, time, reference], not ", reference.sizes());
  TORCH_CHECK(position_ == fed_, "feed came with ", fed_ - position_, " frames still to process");
  reference_ = extend(reference_, past_, reference.detach());

  fed_ = reference.size(1);
  position_ = 0;
  filtered_is_current_ = parts_.eps && !frozen_;
  if (filtered_is_current_) {
    filtered_.compute(reference_);
    normalizers_ = filtered_.normalizers(*parts_.eps);
  }
}

torch::Tensor AdaptiveFilter::preview(const torch::Tensor& reference) const {
  const torch::NoGradGuard no_grad;
  const Index history = controller().history();
  return controller().forward(last_frames(extend(reference_, history, reference), history + 1));
}

bool AdaptiveFilter::uses_filtered_reference(Index count) const {
  return fir_ != nullptr && !parts_.saturation && !identity_ && count <= kLongestFilteredBlock;
}

torch::Tensor AdaptiveFilter::process(Index count) {
  TORCH_CHECK(count > 0 && position_ + count <= fed_, "process wants ", count, " frames, but ",
              fed_ - position_, " are left of those fed");
  const Index start = std::exchange(position_, position_ + count);
  const Index history = controller().history();
  const auto output = [&](bool recorded) {
    // Skipping autograd's dispatch is cheaper than switching it off.
    std::optional<at::AutoDispatchBelowADInplaceOrView> plain;
    if (!recorded) plain.emplace();
    return controller().forward(frames(reference_, start + past_ - history, history + count));
  };
  if (frozen_) return output(false);
  if (needs_ == Needs::kSignals) {
    output_ = output(false);
    error_share_ = -output_;
  } else if (uses_filtered_reference(count)) {
    if (!std::exchange(filtered_is_current_, true)) filtered_.compute(reference_);
    error_share_ = filtered_.error_share(fir_->row(), start, count);
    output_ = output(needs_output_);
  } else {
    // The paper's Figure 3: the last L − 1 outputs again, at today's weights, and then through Ŝ.
    const torch::Tensor recent = controller().forward(frames(reference_, start, past_ + count));
    const torch::Tensor emitted = saturated(recent, parts_.saturation);
    error_share_ = identity_ ? -emitted : negated_estimate_(emitted);
    output_ = last_frames(recent, count);
  }
  if (parts_.eps) error_share_ = error_share_ * frames(normalizers_, start, count);
  if (parts_.mic_weights.defined()) error_share_ = error_share_ * parts_.mic_weights;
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

torch::Tensor AdaptiveFilter::weighted(const torch::Tensor& error) {
  errors_ = extend(errors_, weighting_->history(), error);
  return (*weighting_)(errors_.mT().flatten(0, 1).unsqueeze(2))
      .reshape({error.size(0), error.size(2), -1})
      .mT();
}

// Takes the anti-noise that really played out of e, and puts today's in: e + Ŝ∗y − Ŝ∗z.
torch::Tensor AdaptiveFilter::error_at_todays_weights(const torch::Tensor& error,
                                                      const torch::Tensor& share) {
  const torch::NoGradGuard no_grad;
  const Index history = negated_estimate_.history();
  if (history == 0) return error;
  played_ = extend(played_, history, saturated(output_, parts_.saturation));
  return error - negated_estimate_(played_) + share;
}

void AdaptiveFilter::adapt(const torch::Tensor& error) {
  if (frozen_) return;
  TORCH_CHECK(error_share_.defined(), "adapt must follow process");
  TORCH_CHECK(error.sizes() == error_share_.sizes(), "adapt wants errors of shape ",
              error_share_.sizes(), ", not ", error.sizes());
  // The loss takes its value from the measured error and its gradient from −Ŝ∗y. That is
  // e + (z − z.detach()) without the two nodes: the operation that made z does not need it again.
  const torch::Tensor measured = std::exchange(error_share_, {});
  const torch::Tensor heard = weighting_ ? weighted(error) : error;
  measured.tensor_data().copy_(needs_ == Needs::kGraph ? error_at_todays_weights(heard, measured)
                                                       : heard);
  parts_.optimizer->zero_grad();
  if (observer_ != nullptr) {
    const Index length = controller().history() + error.size(1);
    observer_->observe({frames(reference_, past_ + position_ - length, length), measured});
  }
  if (needs_ == Needs::kGradient) cost(measured).backward(one_);
  stepper_.step(learnt_);
  learnt_ += error.size(1);
  for (const auto& loss : parts_.losses) loss->advance();
}

Snapshot AdaptiveFilter::snapshot() const {
  Snapshot saved;
  save_module(controller(), "model.", saved.learnt);
  for (size_t i = 0; i < parts_.losses.size(); ++i)
    save_module(*parts_.losses[i], fmt::format("loss{}.", i), saved.learnt);
  saved.learnt["frames"] = Array::scalar(learnt_);
  save_history(reference_, past_, "reference", saved.history);
  save_history(played_, negated_estimate_.history(), "played", saved.history);
  if (weighting_) save_history(errors_, weighting_->history(), "error", saved.history);
  std::ostringstream archive;
  torch::save(*parts_.optimizer, archive);
  saved.optimizer = std::move(archive).str();
  return saved;
}

void AdaptiveFilter::restore(const Snapshot& snapshot) {
  load_module(controller(), "model.", snapshot.learnt);
  for (size_t i = 0; i < parts_.losses.size(); ++i)
    load_module(*parts_.losses[i], fmt::format("loss{}.", i), snapshot.learnt);
  learnt_ = count_in(snapshot.learnt, "frames");
  reference_ = load_history(snapshot.history, "reference", one_.options());
  played_ = load_history(snapshot.history, "played", one_.options());
  errors_ = load_history(snapshot.history, "error", one_.options());
  fed_ = position_ = 0;
  if (frozen_) return;
  std::istringstream archive(snapshot.optimizer);
  torch::load(*parts_.optimizer, archive, one_.device());
  if (observer_ != nullptr && snapshot.history.empty()) observer_->forget_signals();
}

}  // namespace antiphase
