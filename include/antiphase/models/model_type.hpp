#pragma once

#include <memory>

#include "antiphase/core/levels.hpp"
#include "antiphase/core/options.hpp"

namespace c10 {
struct TensorOptions;
}

namespace antiphase {

class Controller;

struct ModelSizes {
  Index runs, references, sources, taps;
  double rate;

  Index linear_weights() const { return references * sources * taps; }
};

struct ModelContext : ModelSizes {
  const Levels& levels;
  const c10::TensorOptions& tensors;
};

/// A model's entry in the registry.
struct ModelType {
  ComponentInfo info;
  std::shared_ptr<Controller> (*make)(const Options&, const ModelContext&);
  /// About how many parameters one run has. It allocates none, so that too many can be refused.
  Index (*parameters)(const Options&, const ModelSizes&) =
      [](const Options&, const ModelSizes& sizes) { return sizes.linear_weights(); };
  /// Whether it works on the frames of a `Filterbank`.
  bool in_subbands = false;
  /// Whether it is a plain `Fir`, which commutes with the secondary paths.
  bool is_fir = false;
};

}  // namespace antiphase
