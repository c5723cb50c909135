#include "antiphase/adapt/adaptive_filter.hpp"

#include <fmt/format.h>
#include <torch/serialize.h>

#include <algorithm>
#include <sstream>

#include "antiphase/models/tensors.hpp"
#include "core/saturation.hpp"
#include "models/members.hpp"

namespace antiphase {
namespace {

using Needs = ObservingOptimizer::Needs;

// Longer blocks are cheaper through the controller and Ŝ by FFT than as rows of x′.
constexpr Index kLongestFilteredBlock = 6;

torch::TensorOptions options_of(const Controller& controller) {
  return controller.parameters().at(0).options();
}

// How often its buffers have been changed in place.
Index count_changes(const Controller& controller) {
  Index changes = 0;
  for (const torch::Tensor& buffer : controller.buffers()) changes += buffer._version();
  return changes;
}

}  // namespace

AdaptiveFilter::AdaptiveFilter(Parts parts)
    : parts_(std::move(parts)),
      fir_(dynamic_cast<const Fir*>(parts_.controller.get())),
      recurrent_(dynamic_cast<RecurrentController*>(parts_.controller.get())),
      observer_(dynamic_cast<ObservingOptimizer*>(parts_.optimizer.get())),
      needs_(observer_ != nullptr ? observer_->needs() : Needs::kGradient),
      identity_(parts_.estimate.is_identity()),
      needs_output_(std::ranges::any_of(parts_.losses, &Loss::needs_output)),
      replayed_(parts_.estimate.taps - 1 + (recurrent_ != nullptr ? recurrent_->horizon() : 0)),
      past_(controller().history() + replayed_),
      negated_estimate_(-to_tensor(parts_.estimate, options_of(controller()))),
      filtered_(to_tensor(parts_.estimate, options_of(controller()).dtype(torch::kFloat64)),
                controller().history() + 1, options_of(controller()).dtype().toScalarType()),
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
  filtered_is_current_ = !frozen_ && (parts_.eps || (streams_ && uses_filtered_reference(fed_)));
  if (!filtered_is_current_) return;
  if (streams_)
    filtered_.append(reference_, fed_);
  else
    filtered_.compute(
        last_frames(reference_, controller().history() + negated_estimate_.history() + fed_), true,
        is_starting());
  if (parts_.eps) normalizers_ = filtered_.normalizers(*parts_.eps);
}

void AdaptiveFilter::stream(Index references, const NamedArrays& history) {
  streams_ = true;
  reference_ = extend(reference_, past_, one_.new_zeros({1, 0, references}));
  if (frozen_ || (fir_ == nullptr && !parts_.eps)) return;
  // The frame of silence in front stands for one that the next block drops.
  const Index length = controller().history() + negated_estimate_.history();
  filtered_.compute(extend({}, 1, last_frames(reference_, length)), parts_.eps.has_value(), false);
  filtered_.load(history);
}

torch::Tensor AdaptiveFilter::preview(const torch::Tensor& frame) {
  const torch::NoGradGuard no_grad;
  previewed_ =
      extend(previewed_.defined() ? previewed_ : reference_, controller().history(), frame);
  if (recurrent_ == nullptr) return controller().forward(previewed_);
  const torch::Tensor state = previewed_states_.defined()
                                  ? previewed_states_.select(1, -1).clone()
                                  : frame.new_zeros({frame.size(0), recurrent_->state_size()});
  const auto [output, next] = recurrent_->unroll(previewed_, state);
  previewed_states_ = extend(previewed_states_, 1, next);
  return output;
}

// With no FFT, the rows of x′ cost M a frame, and the way through Ŝ two for each output that it
// needs.
bool AdaptiveFilter::uses_filtered_reference(Index count) const {
  return fir_ != nullptr && !parts_.saturation && !identity_ &&
         (streams_ ? parts_.estimate.outputs * count <= 2 * (replayed_ + count)
                   : count <= kLongestFilteredBlock);
}

// The paper's Figure 3: the block's outputs and the L − 1 before them, at today's weights. It also
// sets `output_`.
torch::Tensor AdaptiveFilter::recent_outputs(Index start, Index count) {
  const torch::Tensor window = frames(reference_, start, past_ + count);
  if (recurrent_ == nullptr) {
    const Index changes = checked_ ? 0 : count_changes(controller());
    torch::Tensor recent = controller().forward(window);
    if (!std::exchange(checked_, true) && replayed_ > 0 && count_changes(controller()) != changes) {
      refuse(
          "The controller changes its buffers in forward, but that sees each frame many times. "
          "Derive it from RecurrentController, which carries a state from frame to frame.");
    }
    output_ = last_frames(recent, count);
    return recent;
  }
  const torch::Tensor before =
      states_.defined()
          ? last_frames(states_, replayed_ + 1).clone()
          : window.new_zeros({window.size(0), replayed_ + 1, recurrent_->state_size()});
  const auto live = [&] {
    const torch::NoGradGuard no_grad;
    return recurrent_->unroll(last_frames(window, controller().history() + count),
                              before.select(1, -1));
  }();
  states_ = extend(states_, replayed_ + 1, live.states);
  output_ = live.outputs;
  if (frozen_) return output_;
  // What is played comes from the state that the controller really has, and only the gradient from
  // the frames that are run again.
  torch::Tensor recent = last_frames(recurrent_->unroll(window, before.select(1, 0)).outputs,
                                     negated_estimate_.history() + count);
  output_ = output_ + (last_frames(recent, count) - last_frames(recent, count).detach());
  return recent;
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
  if (frozen_) return recurrent_ != nullptr ? recent_outputs(start, count) : output(false);
  if (needs_ == Needs::kSignals) {
    output_ = output(false);
    error_share_ = -output_;
  } else if (uses_filtered_reference(count)) {
    if (!std::exchange(filtered_is_current_, true))
      filtered_.compute(reference_, false, is_starting());
    error_share_ = filtered_.error_share(fir_->row(), start, count);
    output_ = output(needs_output_);
  } else {
    const torch::Tensor emitted = saturated(recent_outputs(start, count), parts_.saturation);
    error_share_ = identity_ ? -emitted : negated_estimate_(emitted);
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
  stepper_.step(error.size(1));
  for (const auto& loss : parts_.losses) loss->advance();
}

std::vector<AdaptiveFilter::History> AdaptiveFilter::history_table() const {
  return {{"reference", &AdaptiveFilter::reference_, past_},
          {"played", &AdaptiveFilter::played_, negated_estimate_.history()},
          {"error", &AdaptiveFilter::errors_, weighting_ ? weighting_->history() : 0},
          {"states", &AdaptiveFilter::states_, replayed_ + 1},
          {"previewed", &AdaptiveFilter::previewed_, controller().history()},
          {"previewed_states", &AdaptiveFilter::previewed_states_, 1}};
}

std::vector<torch::Tensor*> AdaptiveFilter::histories() {
  std::vector<torch::Tensor*> signals;
  for (const History& history : history_table()) signals.push_back(&(this->*history.signal));
  return signals;
}

Snapshot AdaptiveFilter::snapshot() const {
  Snapshot saved;
  save_module(controller(), "model.", saved.learnt);
  for (size_t i = 0; i < parts_.losses.size(); ++i)
    save_module(*parts_.losses[i], fmt::format("loss{}.", i), saved.learnt);
  saved.learnt["frames"] = Array::scalar(stepper_.frames);
  for (const auto& [name, signal, frames] : history_table())
    save_history(this->*signal, frames, name, saved.history);
  filtered_.save(saved.history);
  std::ostringstream archive;
  torch::save(*parts_.optimizer, archive);
  saved.optimizer = std::move(archive).str();
  return saved;
}

void AdaptiveFilter::restore(const Snapshot& snapshot) {
  load_module(controller(), "model.", snapshot.learnt);
  for (size_t i = 0; i < parts_.losses.size(); ++i)
    load_module(*parts_.losses[i], fmt::format("loss{}.", i), snapshot.learnt);
  stepper_.frames = count_in(snapshot.learnt, "frames");
  for (const History& history : history_table())
    this->*history.signal = load_history(snapshot.history, history.name, one_.options());
  fed_ = position_ = 0;
  if (frozen_) return;
  std::istringstream archive(snapshot.optimizer);
  torch::load(*parts_.optimizer, archive, one_.device());
  if (observer_ != nullptr && snapshot.history.empty()) observer_->forget_signals();
}

}  // namespace antiphase
