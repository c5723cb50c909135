#pragma once

#include <functional>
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

/// What a run would ask of a model, for the model to refuse.
struct ModelUse {
  bool has_secondary_path, has_weighting;
  /// Whether the optimizer solves least squares on samples in time.
  bool least_squares_in_time;
};

/// A model's entry in the registry.
struct ModelType {
  ComponentInfo info;
  std::function<std::shared_ptr<Controller>(const Options&, const ModelContext&)> make;
  /// About how many parameters one run has. It allocates none, so that too many can be refused.
  std::function<Index(const Options&, const ModelSizes&)> parameters =
      [](const Options&, const ModelSizes& sizes) { return sizes.linear_weights(); };
  /// Throws `InputError` for a use that cannot work. Null if every use can.
  std::function<void(const ModelUse&)> check = nullptr;
  /// The frames for which it would hold a sample back if it ran live. Null for none.
  std::function<Index(const ModelSizes&)> latency = nullptr;
  /// The taps that it needs before an echo's first arrival. If this is set, a recorded reference is
  /// lined up with its echo by default.
  std::function<Index(const ModelSizes&)> lead = nullptr;
  /// Whether it works on the frames of a `Filterbank`.
  bool in_subbands = false;
  /// Whether it is a plain `Fir`, which commutes with the secondary paths.
  bool is_fir = false;
  /// Whether it is linear in the references, so that it cannot make a mean where they have none.
  bool is_linear = false;
  /// Whether its epochs fit a constant too, so that the signals should keep their offsets.
  bool epochs_fit_offsets = false;
  /// Whether runs with different steps can share a batch.
  bool batches_steps = true;
};

}  // namespace antiphase
