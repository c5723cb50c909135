#include "antiphase/experiment/backend_choice.hpp"
#include <sched.h>
#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/core/error.hpp"
#include "antiphase/core/limits.hpp"
#include "antiphase/sim/cuda_engine.hpp"
#include "antiphase/sim/sizing.hpp"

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
  return !filter.optimizer.type->sets_its_own_rate && !filter.model.type->in_subbands;
}

// Under a scheduler they are fewer than the machine has.
Index threads_of(const Experiment& experiment) {
  cpu_set_t allowed;
  return experiment.threads.value_or(
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1);
}

Backend choose_backend(const Experiment& experiment, const Setup& setup, const Workload& workload,
                       std::vector<std::string>& notes) {
  const std::string gap = kernel_gap(setup.filter, setup.scene.is_direct());
  const bool both = experiment.engine == "both", wants_cuda = experiment.device == "cuda";
  if (!gap.empty() && (experiment.engine == "kernel" || (both && !workload.comparison)))
    refuse("The kernel does not cover {}. Use --engine auto.", gap);
  if (wants_cuda && !workload.gpu) refuse_missing_gpu();

  Backend backend{.kernel = gap.empty() && experiment.engine != "autograd",
                  .float64 = experiment.precision == "float64"};
  if (!workload.gpu || experiment.device == "cpu") return backend;

  std::string cuda_gap = cuda_kernel_gap(setup.filter, setup.scene);
  if (experiment.online_modelling) cuda_gap = "online modelling";
  if (!workload.gpu->has_kernel) cuda_gap = "anything in a build without ANTIPHASE_CUDA";
  if (wants_cuda && experiment.engine == "kernel" && !cuda_gap.empty())
    refuse("The CUDA kernel does not cover {}. Use --engine auto.", cuda_gap);
  if (wants_cuda && !both && !cuda_gap.empty()) backend.kernel = false;

  const Index runs = experiment.online_modelling   ? 1
                     : batches_steps(setup.filter) ? workload.runs
                                                   : experiment.trials.value_or(1);
  const bool gains = backend.kernel ? cuda_gap.empty() && runs >= kLeastKernelRuns
                                    : step_products(setup.filter, runs) >= kLeastStepProducts;
  if (!wants_cuda && !gains) {
    notes.push_back(fmt::format("It runs on the CPU, since it is unlikely to gain from the {}.",
                                workload.gpu->name));
    return backend;
  }
  notes.push_back(fmt::format("It runs on the {}.", workload.gpu->name));
  backend.device = "cuda";
  backend.cuda_kernel = backend.kernel && cuda_gap.empty();
  backend.gpu_bytes = workload.gpu->bytes;
  backend.threads = threads_of(experiment);
  return backend;
}

void require_memory(const Experiment& experiment, const Setup& setup) {
  const double bytes = std::max(
      run_bytes(setup, setup.backend.kernel && experiment.engine != "both"),
      experiment.bound == "true" ? curvature_bytes(setup.filter, setup.scene.secondary.taps) : 0);
  if (bytes > limits::kRunBytes) {
    refuse(
        "One run would need about {:.0f} GB of memory, past the limit of {:.0f}. Use fewer taps or "
        "channels, or for ANFIS fewer lags or memberships.",
        bytes / 1e9, limits::kRunBytes / 1e9);
  }
}

}  // namespace antiphase
