#pragma once

#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"

namespace antiphase {

class Loss;

/// A loss's or a regularizer's entry in the registry.
struct LossType {
  ComponentInfo info;
  std::shared_ptr<Loss> (*make)(const Options&, const Levels&);
};

}  // namespace antiphase
