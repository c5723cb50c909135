#pragma once

#include <functional>
#include <memory>

#include "antiphase/core/options.hpp"

namespace at {
class Tensor;
}

namespace antiphase {

/// One link in the chain from the control outputs to the microphones, for one run.
///
/// An output may depend on the time and on the latest inputs, as far back as `memory` says. A stage
/// needs no code for checkpoints: a resumed run plays those inputs through a new one.
class Stage {
 public:
  using TensorForm = std::function<at::Tensor(const at::Tensor&)>;

  virtual ~Stage() = default;

  /// Signals are [time, channel]. `time` counts frames from the start of the run. The first
  /// call may come at any time, and the others follow with no gaps.
  virtual void process(const double* input, double* output, Index frames, Index time) = 0;
  /// How many earlier inputs can change an output.
  virtual Index memory() const { return 0; }
  /// The same on a tensor, for a stage with no memory. Without one, the plant stays on the CPU.
  virtual TensorForm tensor_form() const { return {}; }
};

struct EffectContext {
  /// The number of loudspeakers, which is the same going in and coming out.
  Index channels;
  double rate;
};

/// The registry's entry for something that happens to the outputs before the secondary paths, such
/// as a loudspeaker's saturation.
struct EffectType {
  ComponentInfo info;
  std::function<std::unique_ptr<Stage>(const Options&, const EffectContext&)> make;
};

}  // namespace antiphase
