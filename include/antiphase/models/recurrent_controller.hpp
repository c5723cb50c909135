#pragma once

#include "antiphase/models/controller.hpp"

namespace antiphase {

/// A controller whose output depends on a state that it carries from frame to frame, such as a GRU
/// or a biquad. The filter keeps that state, which starts at zero, and moves it on exactly once for
/// each frame. So the class itself holds only parameters.
///
/// For the gradient, the filter runs the latest frames again at today's weights, from the state
/// that it had then. That is truncated back-propagation through time.
class RecurrentController : public Controller {
 public:
  /// The number of values in the state of one run.
  virtual Index state_size() const = 0;

  /// One frame. `window` is [run, history + 1, reference], and the output is [run, 1, source].
  /// Assign the next state to `state`, which is [run, state_size]; do not change it in place.
  virtual torch::Tensor advance(const torch::Tensor& window, torch::Tensor& state) = 0;

  /// Through how many earlier frames of the state the gradient of an output flows.
  virtual Index horizon() const { return 16; }
  Index history() const override { return 0; }

  /// The outputs over a window, from a state of zero.
  torch::Tensor forward(const torch::Tensor& window) final;

  struct Unrolled {
    /// [run, T, source], and the state after each frame as [run, T, state_size].
    torch::Tensor outputs, states;
  };
  /// `advance` over each frame of a window, from `state`.
  Unrolled unroll(const torch::Tensor& window, torch::Tensor state);
};

}  // namespace antiphase
