#include "setup/backend_choice.hpp"
#include <sched.h>
#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "processors/compiled.hpp"
#include "processors/cuda_kernel.hpp"
#include "processors/loss_slope.hpp"
#include "simulation/sizing.hpp"

namespace antiphase {
namespace {

// Estimates, not measurements. One run of the CUDA kernel is slower than one core, and a step of
// autograd spends on its launches what a core needs for a few million products.
constexpr Index kLeastKernelRuns = 128;
constexpr double kLeastStepProducts = 4e6;

double step_products(const FilterSpec& filter, Index runs) {
  const Index weights = filter.model.type->parameters(filter.model.options, filter.sizes(1));
  // Longer blocks go by FFT, at about the cost of this many samples.
  const Index samples = std::min<Index>(filter.block, 16);
  return static_cast<double>(runs * weights) * static_cast<double>(filter.mics() * samples);
}

[[noreturn]] void refuse_missing_gpu() {
  refuse("--device cuda needs {} Or use --device cpu.",
         has_cuda_build() ? "an NVIDIA GPU and its driver, and finds none. Check nvidia-smi and "
                            "CUDA_VISIBLE_DEVICES."
                          : "the CUDA build, and this is the CPU one. On a machine with an NVIDIA "
                            "GPU and nvcc, start the command with: scripts/run --cuda.");
}

}  // namespace

bool batches_steps(const FilterSpec& filter) {
  return !filter.optimizer.type->sets_its_own_rate && filter.model.type->batches_steps;
}

// Under a scheduler they are fewer than the machine has.
Index threads_of(const Experiment& experiment) {
  cpu_set_t allowed;
  return experiment.threads.value_or(
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1);
}

Backend choose_backend(const Experiment& experiment, const Setup& setup, const Workload& workload,
                       std::vector<std::string>& notes) {
  const std::string& wanted = experiment.engine;
  const bool both = wanted == "both", wants_cuda = experiment.device == "cuda";
  if (wants_cuda && !workload.gpu) refuse_missing_gpu();
  if (wants_cuda && wanted == "compiled")
    refuse("A compiled step runs only on the CPU. Use --engine auto, or --device cpu.");

  Backend backend{.engine = wanted == "autograd" ? Engine::kAutograd : Engine::kCompiled,
                  .float64 = experiment.precision == "float64"};
  const Task task{setup.filter, setup.scene, backend};
  if (!backend.is_eager() && wanted != "compiled" && find_kernel(task) != nullptr)
    backend.engine = Engine::kKernel;
  if (!workload.gpu || experiment.device == "cpu" || wanted == "compiled") return backend;

  const std::string why_no_cuda_kernel = workload.gpu->has_kernel
                                             ? cuda_kernel().why_unsupported(task)
                                             : "this build has none (it needs ANTIPHASE_CUDA)";
  if (wants_cuda && wanted == "kernel" && !why_no_cuda_kernel.empty())
    refuse("The CUDA kernel cannot run this: {}. Use --engine auto.", why_no_cuda_kernel);
  // With both, the engine that is compared with autograd on the GPU may be on the CPU.
  const bool to_autograd =
      !both && !why_no_cuda_kernel.empty() &&
      (wants_cuda || (wanted == "auto" && backend.engine == Engine::kCompiled));

  const Index runs = experiment.online_modelling   ? 1
                     : batches_steps(setup.filter) ? workload.runs
                                                   : workload.trials;
  const bool gains = backend.is_eager() || to_autograd
                         ? step_products(setup.filter, runs) >= kLeastStepProducts
                         : why_no_cuda_kernel.empty() && runs >= kLeastKernelRuns;
  if (!wants_cuda && !gains) {
    notes.push_back(fmt::format("It runs on the CPU, since it is unlikely to gain from the {}.",
                                workload.gpu->name));
    return backend;
  }
  notes.push_back(fmt::format("It runs on the {}.", workload.gpu->name));
  backend.device = "cuda";
  if (to_autograd) backend.engine = Engine::kAutograd;
  backend.cuda_kernel = backend.engine == Engine::kKernel && why_no_cuda_kernel.empty();
  backend.gpu_bytes = workload.gpu->bytes;
  backend.threads = threads_of(experiment);
  return backend;
}

void confirm_compiling(const Experiment& experiment, Index trials, bool comparison, Setup& setup,
                       std::vector<std::string>& notes) {
  if (setup.backend.engine == Engine::kKernel && LossSlope::is_needed(setup.filter)) {
    if (const std::string reason = LossSlope(setup.filter).why_eager(); !reason.empty())
      notes.push_back(
          fmt::format("The loss runs on eager autograd, which is slower, because {}.", reason));
  }
  if (setup.backend.engine != Engine::kCompiled) return;
  const bool automatic = experiment.engine == "auto";
  const CompilePlan plan =
      plan_compiling(setup.task(), automatic ? std::optional(trials) : std::nullopt);
  if (plan.why_eager.empty()) return;
  if (experiment.engine == "both" && !comparison)
    refuse("Only autograd can run this, because {}. Use --engine auto.", plan.why_eager);
  setup.backend.engine = Engine::kAutograd;
  // An optimizer that works in long blocks loses nothing on autograd.
  if (!automatic ||
      !(plan.eager_is_faster || setup.filter.optimizer.type->default_block != nullptr))
    notes.push_back(fmt::format("The step is not compiled, and runs on eager autograd, because {}.",
                                plan.why_eager));
}

void require_memory(const Experiment& experiment, const Setup& setup) {
  const double bytes = std::max(
      run_bytes(setup, setup.backend.engine == Engine::kKernel && experiment.engine != "both"),
      experiment.bound == "true" ? curvature_bytes(setup.filter, setup.scene.secondary.taps) : 0);
  if (bytes > limits::kRunBytes) {
    refuse(
        "One run would need about {:.0f} GB of memory, past the limit of {:.0f}. Use fewer taps or "
        "channels, or for ANFIS fewer lags or memberships.",
        bytes / 1e9, limits::kRunBytes / 1e9);
  }
}

}  // namespace antiphase
