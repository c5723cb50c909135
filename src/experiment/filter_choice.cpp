#include "antiphase/experiment/filter_choice.hpp"

#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/core/limits.hpp"
#include "antiphase/experiment/registry.hpp"

namespace antiphase {
namespace {

// Takes the preset's part unless the user named one, and stores it with every option spelled out.
template <class Type>
Component<Type> choose(const std::vector<Type>& types, const char* kind, std::string& spec,
                       const std::string& preset) {
  Component<Type> component = registry::find(types, kind, spec.empty() ? preset : spec);
  spec = component.options.spec();
  return component;
}

}  // namespace

FilterSpec choose_filter(Experiment& experiment, const Inputs& inputs,
                         std::vector<std::string>& notes) {
  if (experiment.algorithm.empty()) experiment.algorithm = "nlms";
  const registry::Algorithm& preset = registry::find_algorithm(experiment.algorithm);
  experiment.algorithm = preset.info.name;
  experiment.taps = experiment.taps.value_or(512);
  experiment.block = experiment.block.value_or(1);

  FilterSpec filter;
  filter.references = inputs.scene.references;
  filter.taps = *experiment.taps;
  filter.block = *experiment.block;
  filter.estimate = inputs.estimate;
  filter.model = choose(registry::models(), "model", experiment.model, preset.model);
  filter.loss = choose(registry::losses(), "loss", experiment.loss, preset.loss);
  filter.optimizer =
      choose(registry::optimizers(), "optimizer", experiment.optimizer, preset.optimizer);
  for (const auto& [name, weight] : {std::pair{"l1", experiment.l1}, {"l2", experiment.l2}}) {
    if (weight.value_or(0) == 0) continue;
    filter.regularizers.push_back(registry::find(registry::regularizers(), "regularizer",
                                                 fmt::format("{}:weight={}", name, *weight)));
  }
  if (experiment.eps && !filter.loss.options.flag("normalize")) {
    notes.emplace_back("--eps has no effect, since the loss is not normalised.");
  }
  return filter;
}

Backend choose_backend(const Experiment& experiment, const FilterSpec& filter, const Scene& scene,
                       bool comparison) {
  const std::string gap = kernel_gap(filter);
  const bool wants_cuda = experiment.device == "cuda";
  if (!gap.empty() &&
      (experiment.engine == "kernel" || (experiment.engine == "both" && !comparison))) {
    refuse("The kernel does not cover {}. Use --engine auto.", gap);
  }
  if (wants_cuda && !cuda_is_available()) {
    refuse(
        "--device cuda needs an NVIDIA GPU and a CUDA build of LibTorch, and this has not both. "
        "Use --device cpu.");
  }
  if (wants_cuda && experiment.engine == "kernel")
    refuse("The kernel runs on the CPU. Use --engine autograd with --device cuda.");

  Backend backend;
  backend.kernel = gap.empty() && experiment.engine != "autograd" &&
                   (!wants_cuda || experiment.engine == "both");
  backend.float64 = experiment.precision == "float64";
  const bool uses_autograd = !backend.kernel || experiment.engine == "both";
  if (uses_autograd && experiment.device != "cpu" && cuda_is_available()) backend.device = "cuda";
  if (const double bytes = run_bytes(filter, scene, !uses_autograd); bytes > limits::kRunBytes) {
    refuse(
        "One run would need about {:.0f} GB of memory, past the limit of {:.0f}. Use fewer taps or "
        "channels.",
        bytes / 1e9, limits::kRunBytes / 1e9);
  }
  return backend;
}

}  // namespace antiphase
