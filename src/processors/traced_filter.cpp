#include "processors/traced_filter.hpp"

#include <fmt/format.h>

#include "adapt/autograd_adapter.hpp"

namespace antiphase {
namespace {

void require_state_in_tensors(const FilterSpec& spec, const AdaptiveFilter::Parts& parts) {
  const auto require = [](bool promised, const char* kind, const std::string& name) {
    if (!promised)
      throw compile::Unsupported(fmt::format(
          "the {} {} may keep state on the host (it is no StateInTensors)", kind, name));
  };
  require(keeps_state_in_tensors(*parts.controller), "model", spec.model.name());
  if (spec.frozen) return;
  require(keeps_state_in_tensors(*parts.losses[0]), "loss", spec.loss.name());
  for (size_t i = 0; i < spec.regularizers.size(); ++i)
    require(keeps_state_in_tensors(*parts.losses[i + 1]), "regularizer",
            spec.regularizers[i].name());
  require(keeps_state_in_tensors(*parts.optimizer) || HostNumbers::knows(*parts.optimizer),
          "optimizer", spec.optimizer.name());
}

AdaptiveFilter streaming_filter(const FilterSpec& spec, double step, torch::Dtype precision,
                                const Snapshot* saved) {
  AdaptiveFilter filter = make_adaptive_filter(spec, std::array{step}, precision);
  require_state_in_tensors(spec, filter.parts());
  if (saved != nullptr) filter.restore(*saved);
  filter.stream(spec.references, saved != nullptr ? saved->history : NamedArrays());
  return filter;
}

}  // namespace

TracedFilter::TracedFilter(const FilterSpec& spec, double step, torch::Dtype precision,
                           const FilterInterface& interface, const Snapshot* saved)
    : TracedFilter(spec, streaming_filter(spec, step, precision, saved), interface) {}

TracedFilter TracedFilter::after_noise(const FilterSpec& spec, torch::Dtype precision,
                                       const FilterInterface& interface) {
  // A hundredth of the step at which gradient descent turns unstable.
  const double step = 0.02 / spec.step_context(0).hessian_trace / static_cast<double>(spec.block);
  AdaptiveFilter filter = make_adaptive_filter(spec, std::array{step}, precision);
  require_state_in_tensors(spec, filter.parts());
  const Index frames = filter.controller().history() + spec.estimate.taps;
  filter.process(
      compile::noise({1, frames, spec.references}, spec.levels.reference, 0).to(precision));
  filter.stream(spec.references);
  return {spec, std::move(filter), interface};
}

TracedFilter::TracedFilter(const FilterSpec& spec, AdaptiveFilter filter,
                           const FilterInterface& interface)
    : filter_(std::move(filter)), numbers_(filter_, spec.block), trace_(as_step(spec, interface)) {
  filter_.release_graph();
  const auto name = [&](const torch::Tensor& tensor, std::string_view name) {
    if (compile::Buffer* buffer = trace_.buffer_of(tensor)) buffer->name = name;
  };
  for (const torch::Tensor& parameter : filter_.controller().parameters())
    name(parameter, "weights");
  name(*filter_.histories()[0], "references");
  name(numbers_.clock, "clock");
  trace_.buffer_of(numbers_.clock)->values = numbers_.first_counts;
}

compile::Step TracedFilter::as_step(const FilterSpec& spec, const FilterInterface& interface) {
  const torch::Dtype precision = filter_.controller().parameters()[0].scalar_type();
  compile::Step step{.stages = {},
                     .interface = interface.signals,
                     .mirrors = [this] { return numbers_.next(); },
                     .change_rate = [this] { numbers_.change_rates(); },
                     .rate_is_fixed = !spec.schedule};
  const std::vector<double>& gains = interface.reference_gains;
  const torch::Tensor gain = gains.empty() ? torch::Tensor() : torch::tensor(gains, precision);
  const auto process = [=, this](const torch::Tensor& x) {
    return filter_.process(gain.defined() ? x.to(precision) * gain : x.to(precision));
  };
  if (interface.previews) {
    step.stages.push_back(
        {[=, this](const torch::Tensor& x) { return filter_.preview(x.to(precision)); },
         {1, 1, spec.references},
         spec.levels.reference});
  }
  step.stages.push_back(
      {process, {1, spec.block, spec.references}, spec.levels.reference, "x", "y"});
  step.stages.push_back({[=, this](const torch::Tensor& e) {
                           filter_.adapt(e.to(precision));
                           return torch::Tensor();
                         },
                         {1, spec.block, spec.mics()},
                         {spec.levels.disturbance},
                         "e"});
  return step;
}

const AdaptiveFilter& TracedFilter::in_state_of(const compile::Program& program) {
  trace_.store(program);
  numbers_.set_counts(to_array(numbers_.clock).values);
  return filter_;
}

}  // namespace antiphase
