#include "models/members.hpp"

#include <fmt/ranges.h>

#include "antiphase/core/error.hpp"
#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

auto members_of(const torch::nn::Module& module) {
  auto members = module.named_parameters();
  members.update(module.named_buffers());
  return members;
}

}  // namespace

void save_module(const torch::nn::Module& module, const std::string& prefix, NamedArrays& arrays) {
  for (const auto& member : members_of(module))
    arrays[prefix + member.key()] = to_array(member.value());
}

void load_module(const torch::nn::Module& module, const std::string& prefix,
                 const NamedArrays& arrays) {
  for (const auto& member : members_of(module)) {
    const auto found = arrays.find(prefix + member.key());
    const torch::IntArrayRef shape = member.value().sizes();
    if (found == arrays.end() || !shape.equals(found->second.shape)) {
      refuse(
          "The saved weights have no {} of shape {}. Use the model, taps and channels that they "
          "were saved with.",
          member.key(), fmt::join(shape, "x"));
    }
    member.value().detach().copy_(to_tensor(found->second, torch::kFloat64));
  }
}

void save_history(const torch::Tensor& signal, Index count, const std::string& name,
                  NamedArrays& arrays) {
  if (signal.defined()) arrays[name] = to_array(last_frames(signal, count));
}

torch::Tensor load_history(const NamedArrays& arrays, const std::string& name,
                           const torch::TensorOptions& options) {
  return arrays.contains(name) ? to_tensor(arrays.at(name), options) : torch::Tensor();
}

torch::Tensor extend(const torch::Tensor& history, Index count, const torch::Tensor& more) {
  return torch::cat({history.defined() ? last_frames(history, count)
                                       : more.new_zeros({more.size(0), count, more.size(2)}),
                     more},
                    1);
}

}  // namespace antiphase
