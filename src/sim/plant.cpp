#include "antiphase/sim/plant.hpp"

#include "antiphase/models/members.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

Plant::Plant(const FirMatrix& secondary, const torch::TensorOptions& tensors)
    : secondary_(to_tensor(secondary, tensors)),
      identity_(secondary.is_identity()),
      sources_(secondary.inputs),
      tensors_(tensors) {}

void Plant::feed(const torch::Tensor& disturbance) {
  errors_ = disturbance.clone(torch::MemoryFormat::Contiguous);
  outputs_ = extend(outputs_, secondary_.history(),
                    errors_.new_zeros({errors_.size(0), errors_.size(1), sources_}));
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

void Plant::save(NamedArrays& history) const {
  save_history(outputs_, secondary_.history(), "plant", history);
}

void Plant::load(const NamedArrays& history) {
  outputs_ = load_history(history, "plant", tensors_);
}

}  // namespace antiphase
