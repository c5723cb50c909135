#pragma once

#include <cmath>
#include <optional>

namespace antiphase {

/// What a loudspeaker makes of y: level·tanh(y/level), or y if it has no such level.
/// `Value` is a number in the kernel, and a tensor on autograd.
template <class Value>
Value saturated(const Value& y, const std::optional<double>& level) {
  using std::tanh;
  return level ? static_cast<Value>(tanh(y / *level) * *level) : y;
}

}  // namespace antiphase
