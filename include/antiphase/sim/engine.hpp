#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "antiphase/adapt/filter_spec.hpp"
#include "antiphase/core/fuzzy.hpp"
#include "antiphase/sim/scene.hpp"

namespace antiphase {

/// The frames of a chunk, before they are rounded up to whole blocks. Checkpoints lie between
/// chunks.
inline constexpr Index kChunkFrames = 4096;

/// What the closed loop did over a chunk.
struct Response {
  /// e = d − S∗y
  Signal error;
  /// y
  Signal output;
};

/// An adaptive filter and the plant in a closed loop, for several independent runs.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The frames in every chunk but the last: whole blocks.
  virtual Index chunk_length() const = 0;
  /// Frames that each chunk has past its end, which start the next chunk as well.
  virtual Index look_ahead() const { return 0; }
  /// One chunk for each run.
  virtual std::vector<Response> process(std::span<const Chunk> chunks) = 0;

  /// The linear taps as [source, reference, tap]; empty if the model has none.
  virtual FirMatrix weights(Index run) const = 0;
  virtual std::vector<FuzzySystem> fuzzy_systems(Index /*run*/) const { return {}; }

  /// Where a later run can start from, if the taps are not the whole model.
  virtual NamedArrays parameters(Index /*run*/) const { return {}; }

  /// Ŝ, if it is being learnt.
  virtual FirMatrix learnt_estimate() const { return {}; }

  /// Whether the model has a way of its own to fit a training stretch, one for each run.
  virtual bool learns_offline() const { return false; }
  virtual void learn_offline(std::span<const Chunk> /*stretches*/, Index /*epochs*/) {}
  /// Stops learning for good.
  virtual void freeze() = 0;

  virtual Snapshot snapshot() const = 0;
  virtual void restore(const Snapshot& snapshot) = 0;
  /// An engine with more state than its snapshot holds rebuilds itself from one every so many
  /// chunks. Then a run that resumes there rounds just as one that never stopped.
  virtual Index chunks_between_saves() const { return 1; }
  virtual void settle() {}
};

/// Where and how the arithmetic is done.
struct Backend {
  bool kernel = true;
  bool float64 = false;
  /// Where autograd runs: "cpu" or "cuda".
  std::string device = "cpu";

  /// Whether the kernel is the CUDA one.
  bool cuda_kernel = false;
  /// The memory of the GPU, and the host threads that serve it.
  double gpu_bytes = 0;
  Index threads = 1;

  bool on_gpu() const { return kernel ? cuda_kernel : device == "cuda"; }
  std::string engine_name() const { return kernel ? "kernel" : "autograd"; }
};

std::unique_ptr<Engine> make_kernel_engine(const FilterSpec& filter, const Scene& scene,
                                           std::span<const double> steps, const Backend& backend);
std::unique_ptr<Engine> make_autograd_engine(const FilterSpec& filter, const Scene& scene,
                                             std::span<const double> steps, const Backend& backend);

std::unique_ptr<Engine> make_cuda_engine(const FilterSpec& filter, const Scene& scene,
                                         std::span<const double> steps, const Backend& backend);
std::unique_ptr<Engine> make_modelling_engine(const FilterSpec& filter, const Scene& scene,
                                              double step, const Backend& backend);

/// An engine with one run for each of `steps`. One that learns Ŝ takes a single run.
inline std::unique_ptr<Engine> make_engine(const FilterSpec& filter, const Scene& scene,
                                           std::span<const double> steps, const Backend& backend) {
  if (filter.modelling) return make_modelling_engine(filter, scene, steps[0], backend);
  // The kernel takes the steps of other models inside the engine that holds their module.
  if (!backend.kernel || filter.model.name() != "fir")
    return make_autograd_engine(filter, scene, steps, backend);
  return (backend.cuda_kernel ? make_cuda_engine : make_kernel_engine)(filter, scene, steps,
                                                                       backend);
}

/// How many threads LibTorch may use within one operation.
void set_operation_threads(Index threads);

}  // namespace antiphase
