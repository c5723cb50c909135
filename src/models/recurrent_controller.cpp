#include "antiphase/models/recurrent_controller.hpp"

namespace antiphase {

torch::Tensor RecurrentController::forward(const torch::Tensor& window) {
  return unroll(window, window.new_zeros({window.size(0), state_size()})).outputs;
}

RecurrentController::Unrolled RecurrentController::unroll(const torch::Tensor& window,
                                                          torch::Tensor state) {
  std::vector<torch::Tensor> outputs, states;
  for (Index t = 0; t < window.size(1) - history(); ++t) {
    outputs.push_back(advance(window.narrow(1, t, history() + 1), state));
    states.push_back(state.detach());
  }
  return {torch::cat(outputs, 1), torch::stack(states, 1)};
}

}  // namespace antiphase
