#pragma once

#include "adapt/filter_spec.hpp"
#include "loop/closed_loop.hpp"

namespace antiphase {

/// The three ways of doing a filter's arithmetic, from the fastest to the most general.
enum class Engine : std::uint8_t { kKernel, kCompiled, kAutograd };

/// Where and how the arithmetic is done.
struct Backend {
  /// With `kKernel`, a filter that no hand-written kernel supports is compiled.
  Engine engine = Engine::kKernel;
  bool float64 = false;
  /// Where autograd runs: "cpu" or "cuda".
  std::string device = "cpu";

  /// Whether the kernel is the CUDA one.
  bool cuda_kernel = false;
  /// The memory of the GPU, and the host threads that serve it.
  double gpu_bytes = 0;
  Index threads = 1;
  /// Whether autograd takes the plant along as torch operations on the CPU too, as on a GPU.
  bool torch_plant = false;

  bool is_eager() const { return engine == Engine::kAutograd; }
  bool on_gpu() const { return is_eager() ? device == "cuda" : cuda_kernel; }
  const char* engine_name() const {
    return std::array{"kernel", "compiled", "autograd"}[static_cast<size_t>(engine)];
  }
};

/// A filter to run, the scene that it runs in, and how.
struct Task {
  const FilterSpec& filter;
  const Scene& scene;
  const Backend& backend;
};

/// One kind of `Processor`. Each is described beside its own code, and listed in
/// implementation.cpp.
struct Implementation {
  const char* name;
  Engine engine;
  /// Empty if it supports the whole task. Otherwise it says why not.
  std::string (*why_unsupported)(const Task&);
  /// Processors with one run for each of `steps`.
  Processors (*make)(const Task&, std::span<const double> steps);
  bool is_cuda_kernel = false;
};

/// All of them, fastest first. The last supports every task.
const std::vector<Implementation>& implementations();

/// The hand-written kernel, on the backend's device, that supports a task. Null if none does.
const Implementation* find_kernel(const Task& task);

/// The one that the backend's engine stands for. It does not ask whether a step can be compiled,
/// because one that cannot runs eagerly by itself.
const Implementation& implementation_for(const Task& task);

/// The loop for a task, with one run for each of `steps`.
ClosedLoop make_loop(const Task& task, std::span<const double> steps);

/// The first of `features` that is not among those `supported`. So an implementation declines
/// whatever it has not been told of. Empty if it supports them all.
std::string first_unsupported(const std::vector<std::string>& features,
                              std::initializer_list<std::string_view> supported);

/// For a filter whose optimizer is `sgd`: whether that is more than plain gradient descent.
inline bool has_momentum(const FilterSpec& spec) {
  return spec.optimizer.options.number("momentum") > 0 || spec.optimizer.options.flag("nesterov");
}

/// One processor for each of `steps`.
template <class Make>
Processors one_for_each(std::span<const double> steps, const Make& make) {
  Processors processors;
  for (const double step : steps) processors.push_back(make(step));
  return processors;
}

inline Processors just(std::unique_ptr<Processor> processor) {
  Processors processors;
  processors.push_back(std::move(processor));
  return processors;
}

/// How many frames autograd is fed at once: enough to spread the cost of filtering the reference's
/// history, and few enough that its J·K·M channels stay small.
Index feed_length(const FilterSpec& filter);

}  // namespace antiphase
