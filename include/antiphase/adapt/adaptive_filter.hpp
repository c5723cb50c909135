#pragma once

#include <torch/optim/optimizer.h>

#include <memory>
#include <optional>
#include <vector>

#include "antiphase/adapt/filtered_reference.hpp"
#include "antiphase/adapt/step_control.hpp"
#include "antiphase/core/snapshot.hpp"
#include "antiphase/losses/loss.hpp"
#include "antiphase/models/fir.hpp"
#include "antiphase/models/recurrent_controller.hpp"
#include "antiphase/optim/observing_optimizer.hpp"

namespace antiphase {

/// A controller that learns from measured errors, by back-propagation through the estimate Ŝ.
/// It never sees the plant or the disturbance.
///
/// Call `process`, then `adapt`, in turn. Each pair is one block: the weights are held, the loss is
/// summed over it, and one step is taken.
class AdaptiveFilter {
 public:
  struct Parts {
    std::shared_ptr<Controller> controller;
    /// The loss and any regularizers. They are summed.
    std::vector<std::shared_ptr<Loss>> losses;
    std::shared_ptr<torch::optim::Optimizer> optimizer;
    /// Ŝ as [mic, source, tap].
    FirMatrix estimate;
    /// Divides each microphone's gradient by ε + Σⱼₖ ‖x′ⱼₖₘ‖², as McFxNLMS does.
    std::optional<double> eps = std::nullopt;
    /// A factor on each microphone's gradient, as [mic].
    torch::Tensor mic_weights = {};
    /// One filter that the errors pass before the loss. `estimate` must already end in it.
    std::optional<FirMatrix> weighting = std::nullopt;
    StepControl control = {};
    /// The level at which the outputs are taken to saturate, ahead of Ŝ.
    std::optional<double> saturation = std::nullopt;
  };

  explicit AdaptiveFilter(Parts parts);

  /// [run, T, reference] to the control output [run, T, source].
  torch::Tensor process(const torch::Tensor& reference);

  /// The fast way through a long signal: `feed` a chunk, then take it in blocks with `process`.
  /// Looking ahead only saves time; no output depends on a later frame.
  void feed(const torch::Tensor& reference);
  torch::Tensor process(Index count);

  /// For a block in which each reference depends on the output before it: the output
  /// [run, 1, source] for one more frame. Once the block is whole, give all of it to `process`.
  torch::Tensor preview(const torch::Tensor& frame);

  /// For a filter of one run: from now on, each `feed` is one block and makes the same operations,
  /// which is the form that is compiled. After `restore`, give it the history that was restored.
  void stream(Index references, const NamedArrays& history = {});

  /// Learns from the errors [run, T, mic] that were measured while the last output played.
  void adapt(const torch::Tensor& error);

  /// Stops learning for good. `adapt` then does nothing.
  void freeze() { frozen_ = true; }
  bool frozen() const { return frozen_; }

  /// Call these between chunks, with every frame that was fed processed.
  Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);

  /// Drops the last step's graph and gradients, which are tied to the CUDA stream that made them.
  void release_graph() {
    output_.reset();
    parts_.optimizer->zero_grad();
  }
  /// The signals that one chunk leaves for the next.
  std::vector<torch::Tensor*> histories();

  /// Whether the controller has a way of its own to fit a whole stretch, and Ŝ allows that.
  bool learns_offline() const { return identity_ && controller().learns_offline(); }

  Controller& controller() const { return *parts_.controller; }
  const Parts& parts() const { return parts_; }
  Stepper& stepper() { return stepper_; }

 private:
  struct History {
    const char* name;
    torch::Tensor AdaptiveFilter::* signal;
    Index frames;
  };

  std::vector<History> history_table() const;
  bool uses_filtered_reference(Index count) const;
  bool is_starting() const { return stepper_.frames <= past_; }
  torch::Tensor recent_outputs(Index start, Index count);
  torch::Tensor cost(const torch::Tensor& error) const;
  torch::Tensor weighted(const torch::Tensor& error);
  torch::Tensor error_at_todays_weights(const torch::Tensor& error, const torch::Tensor& share);

  Parts parts_;
  const Fir* fir_;                  // the controller, if it is one
  RecurrentController* recurrent_;  // likewise
  ObservingOptimizer* observer_;    // the optimizer, if it is one
  ObservingOptimizer::Needs needs_;
  bool identity_, needs_output_;
  bool frozen_ = false, streams_ = false;
  bool checked_ = false;  // whether `forward` has been seen to carry no state
  Index replayed_;        // earlier outputs that the gradient needs at today's weights
  Index past_;            // earlier references that those outputs reach
  FixedFilter negated_estimate_;
  FilteredReference filtered_;
  std::optional<FixedFilter> weighting_;
  Stepper stepper_;
  torch::Tensor one_;

  torch::Tensor reference_;  // [run, past + T, reference]
  torch::Tensor normalizers_;
  torch::Tensor played_;  // the last L − 1 outputs, if the optimizer needs them
  torch::Tensor errors_;  // the last errors, if they are weighted
  torch::Tensor states_;  // a recurrent controller's state after each of the last frames
  torch::Tensor previewed_, previewed_states_;  // the same two for `preview`
  bool filtered_is_current_ = false;
  Index fed_ = 0, position_ = 0;
  torch::Tensor output_, error_share_;  // y and −Ŝ∗y of the last block, on the graph
};

}  // namespace antiphase
