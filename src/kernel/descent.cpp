#include "antiphase/kernel/descent.hpp"
#include <algorithm>
#include <cmath>

namespace antiphase::kernel {

template <class T>
Descent<T>::Descent(const DescentOptions& options, Index size)
    : options_(options), moments_(2 * size) {}

template <class T>
void Descent<T>::begin(Index samples) {
  using Rule = typename DescentStep<T>::Rule;
  ++updates_;
  step_.l1 = static_cast<T>(options_.l1 * static_cast<double>(samples));
  step_.l2 = static_cast<T>(options_.l2 * static_cast<double>(samples));
  if (const auto* momentum = std::get_if<Momentum>(&options_.rule)) {
    step_.rule = momentum->nesterov ? Rule::kNesterov : Rule::kMomentum;
    step_.beta1 = static_cast<T>(momentum->beta);
    step_.rate = static_cast<T>(options_.step);
  } else if (const auto* adam = std::get_if<Adam>(&options_.rule)) {
    step_.rule = Rule::kAdam;
    step_.beta1 = static_cast<T>(adam->beta1);
    step_.beta2 = static_cast<T>(adam->beta2);
    step_.rate = static_cast<T>(options_.step / (1 - std::pow(adam->beta1, updates_)));
    step_.root_scale = static_cast<T>(1 / std::sqrt(1 - std::pow(adam->beta2, updates_)));
    step_.decay = static_cast<T>(options_.step * adam->decay);
    step_.eps = static_cast<T>(adam->eps);
  }
}

template <class T>
void Descent<T>::apply(T* weights, T* gradient, Index first, Index count) {
  ops_.descend(step_, weights + first, gradient, &moments_[first],
               &moments_[moments_.size() / 2 + first], count);
}

template <class T>
std::vector<double> Descent<T>::memory() const {
  std::vector<double> values(1 + moments_.size(), updates_);
  std::ranges::copy(moments_, values.begin() + 1);
  return values;
}

template <class T>
void Descent<T>::set_memory(std::span<const double> memory) {
  updates_ = memory[0];
  std::ranges::copy(memory.subspan(1, moments_.size()), moments_.begin());
}

template class Descent<float>;
template class Descent<double>;

}  // namespace antiphase::kernel
