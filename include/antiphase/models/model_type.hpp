#pragma once

#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"

namespace c10 {
struct TensorOptions;
}

namespace antiphase {

class Controller;

struct ModelContext {
  Index runs, references, sources, taps;
  const Levels& levels;
  const c10::TensorOptions& tensors;
};

/// A model's entry in the registry.
struct ModelType {
  ComponentInfo info;
  std::shared_ptr<Controller> (*make)(const Options&, const ModelContext&);
};

}  // namespace antiphase
