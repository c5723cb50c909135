#include "antiphase/sim/plant.hpp"

#include "antiphase/models/tensors.hpp"

namespace antiphase {

Plant::Plant(const FirMatrix& secondary, Index runs, const torch::TensorOptions& tensors)
    : secondary_(to_tensor(secondary, tensors)),
      identity_(secondary.is_identity()),
      outputs_(torch::zeros({runs, secondary_.history(), secondary.inputs}, tensors)) {}

void Plant::feed(const torch::Tensor& disturbance) {
  errors_ = disturbance.clone(torch::MemoryFormat::Contiguous);
  outputs_ = torch::cat({last_frames(outputs_, secondary_.history()),
                         outputs_.new_zeros({outputs_.size(0), errors_.size(1), outputs_.size(2)})},
                        1);
  position_ = 0;
}

torch::Tensor Plant::respond(const torch::Tensor& output) {
  // Nothing here is differentiated, so it skips autograd's dispatch.
  const at::AutoDispatchBelowADInplaceOrView plain;
  const Index count = output.size(1);
  const Index start = std::exchange(position_, position_ + count);
  frames(outputs_, secondary_.history() + start, count).copy_(output);
  return frames(errors_, start, count)
      .sub_(identity_ ? output : secondary_(frames(outputs_, start, secondary_.history() + count)));
}

torch::Tensor Plant::outputs() const { return last_frames(outputs_, errors_.size(1)); }

}  // namespace antiphase
