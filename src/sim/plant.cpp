#include "antiphase/sim/plant.hpp"

#include <utility>

#include "antiphase/core/saturation.hpp"
#include "antiphase/models/members.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {

Plant::Plant(const Scene& scene, const torch::TensorOptions& tensors)
    : tensors_(tensors),
      speakers_(route_of(scene.speakers())),
      identity_(scene.is_direct()),
      sources_(scene.secondary.inputs),
      history_(scene.output_memory()) {
  for (const Link& link : scene.returns) returns_.push_back(route_of(link));
}

Plant::Route Plant::route_of(const Link& link) const {
  Route route{FixedFilter(to_tensor(link.paths, tensors_)), {}, link.change_at, link.saturation};
  if (link.later) route.later.emplace(to_tensor(*link.later, tensors_));
  return route;
}

void Plant::feed(const torch::Tensor& disturbance, const torch::Tensor& probe) {
  errors_ = disturbance.clone(torch::MemoryFormat::Contiguous);
  outputs_ =
      extend(outputs_, history_, errors_.new_zeros({errors_.size(0), errors_.size(1), sources_}));
  probe_ = probe;
  start_ += std::exchange(position_, 0);
}

torch::Tensor Plant::through(Route& route, Index start, Index count) const {
  const auto filtered = [&](FixedFilter& filter, Index first, Index length) {
    return filter(
        saturated(frames(outputs_, history_ + first - filter.history(), filter.history() + length),
                  route.saturation));
  };
  const Index early =
      route.later ? std::clamp<Index>(route.change_at - start_ - start, 0, count) : count;
  if (early == count) return filtered(route.filter, start, count);
  const torch::Tensor late = filtered(*route.later, start + early, count - early);
  return early == 0 ? late : torch::cat({filtered(route.filter, start, early), late}, 1);
}

void Plant::play(Index ahead, const torch::Tensor& output) {
  const Index start = position_ + ahead, count = output.size(1);
  frames(outputs_, history_ + start, count)
      .copy_(probe_.defined() ? output + frames(probe_, start, count) : output);
}

torch::Tensor Plant::returned(Index ahead) {
  torch::Tensor sum = through(returns_[0], position_ + ahead - 1, 1);
  for (Route& route : std::span(returns_).subspan(1))
    sum += through(route, position_ + ahead - 1, 1);
  return sum;
}

torch::Tensor Plant::respond(const torch::Tensor& output) {
  // Nothing here is differentiated, so it skips autograd's dispatch.
  const at::AutoDispatchBelowADInplaceOrView plain;
  play(0, output);
  const Index count = output.size(1);
  const Index start = std::exchange(position_, position_ + count);
  return frames(errors_, start, count)
      .sub_(identity_ && !probe_.defined() ? output : through(speakers_, start, count));
}

torch::Tensor Plant::outputs() const { return last_frames(outputs_, errors_.size(1)); }

void Plant::save(NamedArrays& history) const {
  save_history(outputs_, history_, "plant", history);
  history["time"] = Array::scalar(start_ + position_);
}

void Plant::load(const NamedArrays& history) {
  outputs_ = load_history(history, "plant", tensors_);
  start_ = count_in(history, "time");
  position_ = 0;
}

}  // namespace antiphase
