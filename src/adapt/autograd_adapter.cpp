#include "adapt/autograd_adapter.hpp"

#include <torch/autograd.h>

#include "antiphase/core/error.hpp"
#include "core/subbands.hpp"
#include "models/members.hpp"

namespace antiphase {
namespace {

// In subbands a time step is a hop, each bin is a run, and each channel has two parts.
LossContext loss_context(const FilterSpec& spec, Index runs, const torch::TensorOptions& tensors) {
  const Levels& levels = spec.levels;
  const double curvature = static_cast<double>(spec.mics()) * levels.normalizer /
                           (spec.eps ? *spec.eps + levels.normalizer : 1);
  const double effort_weight =
      curvature / (static_cast<double>(spec.taps) * energy(levels.reference));
  if (!spec.model.type->in_subbands)
    return {levels, runs, spec.sources(), spec.mics(), spec.rate, effort_weight, tensors};
  const Subbands bands = Subbands::for_rate(spec.rate);
  return {levels,
          runs * bands.bins(),
          2 * spec.sources(),
          2 * spec.mics(),
          spec.rate / static_cast<double>(bands.hop),
          effort_weight,
          tensors};
}

// Every parameter starts with the run axis. So does a buffer that records where one started.
bool is_per_run(const Controller& controller, const std::string& name) {
  return controller.named_parameters().contains(name) || name.find("initial_") != std::string::npos;
}

std::shared_ptr<Controller> make_controller(const FilterSpec& spec, Index runs,
                                            const torch::TensorOptions& tensors) {
  const auto controller =
      spec.model.type->make(spec.model.options, {spec.sizes(runs), spec.levels, tensors});
  if (spec.initial_taps) dynamic_cast<Fir&>(*controller).set_taps(*spec.initial_taps);
  if (spec.initial_parameters.empty()) return controller;
  NamedArrays all_runs;
  for (const auto& [name, array] : spec.initial_parameters) {
    const std::string key = name.substr(name.find('.') + 1);
    Array& repeated = all_runs[key] = array;
    if (!is_per_run(*controller, key) || array.shape.empty()) continue;
    repeated.shape[0] *= runs;
    for (Index run = 1; run < runs; ++run)
      repeated.values.insert(repeated.values.end(), array.values.begin(), array.values.end());
  }
  load_module(*controller, "", all_runs);
  return controller;
}

// The optimizer has the largest of the steps, and each run takes its share of the update.
StepControl step_control(const FilterSpec& spec, std::span<const double> steps,
                         const Controller& controller, const LossContext& context) {
  StepControl control{.frame_rate = context.frame_rate, .clip = spec.clip};
  if (spec.schedule)
    control.schedule = make_schedule(*spec.schedule->type, spec.schedule->options, spec.duration);
  const auto [least, most] = std::ranges::minmax(steps);
  if (least == most) return control;
  control.run_factors =
      (to_tensor(Array{{std::ssize(steps)}, {steps.begin(), steps.end()}}, torch::kFloat64) / most)
          .to(context.tensors);
  for (const ParameterGroup& group : controller.groups()) {
    if (!group.step)
      control.scaled.insert(control.scaled.end(), group.tensors.begin(), group.tensors.end());
  }
  return control;
}

}  // namespace

AdaptiveFilter make_adaptive_filter(const FilterSpec& spec, std::span<const double> steps,
                                    const torch::TensorOptions& tensors) {
  const LossContext context = loss_context(spec, std::ssize(steps), tensors);
  AdaptiveFilter::Parts parts;
  parts.controller = make_controller(spec, std::ssize(steps), tensors);
  parts.losses = {spec.loss.type->make(spec.loss.options, context)};
  for (const auto& regularizer : spec.regularizers) {
    if (regularizer.type->needs_taps &&
        (spec.model.type->in_subbands || !parts.controller->taps().defined())) {
      refuse("The regularizer {} acts on FIR taps, which this model has not. Use l1 or l2.",
             regularizer.name());
    }
    parts.losses.push_back(regularizer.type->make(regularizer.options, context));
  }
  parts.optimizer = spec.optimizer.type->make(
      spec.optimizer.options, {spec.step_context(std::ranges::max(steps)), *parts.controller,
                               spec.sizes(std::ssize(steps)), spec.estimate, spec.uncertainty});
  parts.saturation = spec.saturation;
  parts.estimate = spec.model.type->in_subbands ? FirMatrix::identity(context.mics) : spec.estimate;
  parts.eps = spec.eps;
  if (!spec.mic_weights.empty()) {
    parts.mic_weights = to_tensor(Array{{spec.mics()}, spec.mic_weights}, tensors)
                            .repeat_interleave(context.mics / spec.mics());
  }
  parts.weighting = spec.weighting;
  parts.control = step_control(spec, steps, *parts.controller, context);
  AdaptiveFilter filter(std::move(parts));
  if (spec.frozen) filter.freeze();
  return filter;
}

NamedArrays parameters_of(const Controller& controller, Index run, Index runs) {
  NamedArrays arrays;
  save_module(controller, "", arrays);
  NamedArrays own;
  for (const auto& [name, array] : arrays) {
    own["model." + name] = is_per_run(controller, name)
                               ? to_array(to_tensor(array, torch::kFloat64).chunk(runs)[run])
                               : array;
  }
  return own;
}

std::shared_ptr<Loss> make_plain_loss(const FilterSpec& spec) {
  const torch::TensorOptions tensors = torch::kFloat64;
  return spec.loss.type->make(spec.loss.options, loss_context(spec, 1, tensors));
}

std::function<torch::Tensor(const torch::Tensor&)> loss_slope(const FilterSpec& spec) {
  const torch::TensorOptions tensors = torch::kFloat64;
  return [loss = make_plain_loss(spec), sources = loss_context(spec, 1, tensors).sources,
          weights = std::make_shared<Fir>(1, 1, 1, 1, tensors)](const torch::Tensor& given) {
    const torch::Tensor errors = given.detach().requires_grad_();
    const torch::Tensor cost =
        loss->forward({errors, errors.new_zeros({1, errors.size(1), sources}), *weights});
    const torch::Tensor slope =
        cost.requires_grad() ? torch::autograd::grad({cost}, {errors}, {}, false, false, true)[0]
                             : torch::Tensor();
    return slope.defined() ? slope : torch::zeros_like(given);
  };
}

double relative_steepness(const FilterSpec& spec, double error) {
  constexpr Index kProbes = 64;
  const torch::TensorOptions tensors = torch::kFloat64;
  // Evenly spaced quantiles of a Gaussian.
  const torch::Tensor sizes =
      torch::erfinv((torch::arange(kProbes, tensors) + 0.5) * (2.0 / kProbes) - 1) *
      (std::numbers::sqrt2 * error);
  const torch::Tensor errors =
      sizes.view({1, -1, 1}).repeat({1, 1, loss_context(spec, 1, tensors).mics});
  return (loss_slope(spec)(errors).norm() / errors.norm()).item<double>();
}

}  // namespace antiphase
