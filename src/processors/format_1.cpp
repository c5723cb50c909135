// In format 1, each engine kept the plant's history itself, and Adam, momentum, L1 and ANFIS had
// hand-written kernels with layouts of their own.
#include "processors/format_1.hpp"

#include <fmt/format.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>
#include <torch/serialize/archive.h>

#include "adapt/autograd_adapter.hpp"
#include "models/members.hpp"
#include "optim/kernel_rules.hpp"

namespace antiphase {
namespace {

namespace optim = torch::optim;
using torch::Tensor;

Tensor tensor_of(const Array& array) { return to_tensor(array, torch::kFloat64); }

template <class State>
void set_moments(optim::Optimizer& optimizer, const Tensor& parameter, double steps,
                 const Tensor& mean, const Tensor& square) {
  auto state = std::make_unique<State>();
  state->step(static_cast<std::int64_t>(steps));
  state->exp_avg(mean.reshape(parameter.sizes()).to(parameter.dtype()).clone());
  state->exp_avg_sq(square.reshape(parameter.sizes()).to(parameter.dtype()).clone());
  optimizer.state()[parameter.unsafeGetTensorImpl()] = std::move(state);
}

// The kernel's memory was the count of steps, the means and the mean squares. Each source had a row
// of [tap, oldest first][reference], after padding to a multiple of 16.
Snapshot from_gradient_kernel(const Snapshot& stored, const AdaptiveFilter& filter,
                              const FilterSpec& spec) {
  Fir& fir = dynamic_cast<Fir&>(filter.controller());
  fir.set_taps(tensor_of(stored.learnt.at("weights")).unsqueeze(0));
  const std::vector<double>& memory = stored.learnt.at("memory").values;
  if (!memory.empty()) {
    const Index row = spec.references * spec.taps, width = round_up(row, 16);
    const Tensor moments = tensor_of(stored.learnt.at("memory"))
                               .slice(0, 1)
                               .view({2, spec.sources(), width})
                               .narrow(2, width - row, row)
                               .mT();
    optim::Optimizer& optimizer = *filter.parts().optimizer;
    if (dynamic_cast<optim::Adam*>(&optimizer) != nullptr) {
      set_moments<optim::AdamParamState>(optimizer, fir.row(), memory[0], moments[0], moments[1]);
    } else if (dynamic_cast<optim::AdamW*>(&optimizer) != nullptr) {
      set_moments<optim::AdamWParamState>(optimizer, fir.row(), memory[0], moments[0], moments[1]);
    } else {
      auto state = std::make_unique<optim::SGDParamState>();
      state->momentum_buffer(moments[0].reshape(fir.row().sizes()).to(fir.row().dtype()).clone());
      optimizer.state()[fir.row().unsafeGetTensorImpl()] = std::move(state);
    }
  }
  Snapshot converted = filter.snapshot();
  for (const char* name : {"reference", "error"})
    converted.history[name] = to_array(tensor_of(stored.history.at(name)).unsqueeze(0));
  return converted;
}

// The kernel's memory was one covariance that all outputs shared, and then Adam's count, means and
// mean squares for the premises.
std::string anfis_optimizer_archive(const Tensor& memory, const Controller& controller,
                                    Index outputs) {
  const std::vector<Tensor> premises = controller.groups()[0].tensors;
  const Index unknowns = controller.weights().size(1) / outputs;
  const Tensor covariance = memory.slice(0, 0, unknowns * unknowns).view({unknowns, unknowns});
  const Tensor moments = memory.slice(0, unknowns * unknowns + 1).view({2, -1});
  optim::Adam adam(premises);
  for (Index first = 0; const Tensor& premise : premises) {
    const Tensor own =
        moments.narrow(1, std::exchange(first, first + premise.numel()), premise.numel());
    set_moments<optim::AdamParamState>(adam, premise, memory[unknowns * unknowns].item<double>(),
                                       own[0], own[1]);
  }
  adam.param_groups()[0].options().set_lr(controller.groups()[0].step.value_or(kUsualPremiseStep));
  torch::serialize::OutputArchive archive;
  archive.write("covariance",
                torch::kron(covariance, torch::eye(outputs, torch::kFloat64)).unsqueeze(0), true);
  adam.save(archive);
  std::ostringstream bytes;
  archive.save_to(bytes);
  return std::move(bytes).str();
}

// The ANFIS kernel kept the weights of all its runs in one torch module.
Snapshot from_anfis_kernel(const Snapshot& stored, const AdaptiveFilter& filter,
                           const FilterSpec& spec, Index run, Index runs) {
  const AdaptiveFilter batch = make_adaptive_filter(spec, std::vector(runs, 1.0), torch::kFloat64);
  load_module(batch.controller(), "model.", stored.learnt);
  Snapshot converted{parameters_of(batch.controller(), run, runs), {}, {}};
  if (stored.history.contains("reference"))
    converted.history["reference"] =
        to_array(tensor_of(stored.history.at("reference")).narrow(0, run, 1));
  if (const auto memory = stored.learnt.find(fmt::format("{}.memory", run));
      memory != stored.learnt.end())
    converted.optimizer =
        anfis_optimizer_archive(tensor_of(memory->second), filter.controller(), spec.mics());
  return converted;
}

// The modeller's latest inputs were x and the probe alone, with the controller's latest outputs
// kept apart. Today its inputs are the whole outputs.
Snapshot take_modeller(Snapshot& stored) {
  stored.learnt["modeller.archive"] = stored.learnt.at("modeller_archive");
  Snapshot modeller = stored.part("modeller.");
  for (NamedArrays* arrays : {&stored.learnt, &stored.history})
    std::erase_if(*arrays, [](const auto& entry) { return entry.first.starts_with("modeller"); });
  Tensor inputs = tensor_of(modeller.history.at("reference"));
  const Tensor control = tensor_of(stored.history.at("control"));
  inputs[0].slice(0, -control.size(0)).slice(1, -control.size(1)) += control;
  modeller.history["reference"] = to_array(inputs);
  return modeller;
}

NamedArrays recent_signals(const NamedArrays& history, Index runs) {
  NamedArrays recent;
  for (Index run = 0; run < runs; ++run) {
    if (history.contains("plant"))
      recent[recent_signal_name(run, "output")] = to_array(tensor_of(history.at("plant"))[run]);
    for (const char* name : {"reference", "output", "error"}) {
      if (const auto found = history.find(fmt::format("{}.{}", run, name)); found != history.end())
        recent[recent_signal_name(run, name)] = found->second;
    }
  }
  return recent;
}

}  // namespace

Snapshot from_format_1(Snapshot stored, const Task& task, std::span<const double> steps,
                       Index position) {
  const Index runs = std::ssize(steps);
  if (stored.history.contains(recent_signal_name(0, "output"))) return stored;
  const FilterSpec& spec = task.filter;
  Snapshot converted{{}, recent_signals(stored.history, runs), {}};
  converted.history["time"] = Array::scalar(position);
  if (spec.modelling) converted.add("0.modeller.", take_modeller(stored));
  if (task.backend.engine != Engine::kCompiled) {
    converted.add(spec.modelling && task.backend.is_eager() ? "0." : "", std::move(stored));
    return converted;
  }
  for (Index run = 0; run < runs; ++run) {
    const std::string prefix = fmt::format("{}.", run);
    const AdaptiveFilter filter = make_adaptive_filter(
        spec, std::array{steps[run]}, task.backend.float64 ? torch::kFloat64 : torch::kFloat32);
    converted.add(prefix, spec.model.type->is_fir
                              ? from_gradient_kernel(stored.part(prefix), filter, spec)
                              : from_anfis_kernel(stored, filter, spec, run, runs));
  }
  return converted;
}

}  // namespace antiphase
