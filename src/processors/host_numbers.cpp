#include "processors/host_numbers.hpp"

#include <torch/optim.h>

namespace antiphase {
namespace {

namespace optim = torch::optim;

// Calls `visit` with each count of steps that one of LibTorch's optimizers keeps.
template <class Visit>
void for_each_count(const std::vector<optim::Optimizer*>& optimizers, const Visit& visit) {
  const auto visit_as = [&]<class State>(State* state) {
    if (state != nullptr) visit(state->step());
  };
  for (optim::Optimizer* optimizer : optimizers) {
    for (const auto& [parameter, state] : optimizer->state()) {
      visit_as(dynamic_cast<optim::AdamParamState*>(state.get()));
      visit_as(dynamic_cast<optim::AdamWParamState*>(state.get()));
      visit_as(dynamic_cast<optim::AdagradParamState*>(state.get()));
    }
  }
}

template <class AdamOptions>
void add_bias_corrections(const AdamOptions* adam, const torch::Tensor& rate,
                          const torch::Tensor& steps, std::vector<torch::Tensor>& numbers) {
  if (adam == nullptr) return;
  const auto [beta1, beta2] = adam->betas();
  numbers.insert(numbers.end(),
                 {rate / (1 - torch::pow(beta1, steps)), (1 - torch::pow(beta2, steps)).sqrt(),
                  1 - rate * adam->weight_decay()});
}

// An optimizer of a user's own need not have a learning rate.
std::optional<double> rate_of(const optim::OptimizerOptions& options) {
  try {
    return options.get_lr();
  } catch (const c10::Error&) {
    return std::nullopt;
  }
}

}  // namespace

HostNumbers::HostNumbers(AdaptiveFilter& filter, Index block)
    : first_counts{static_cast<double>(filter.stepper().frames), 0},
      filter_(filter),
      block_(block),
      optimizers_{filter.parts().optimizer.get()} {
  auto* observer = dynamic_cast<ObservingOptimizer*>(optimizers_[0]);
  if (observer != nullptr && observer->inner() != nullptr) optimizers_.push_back(observer->inner());
  const std::vector<double>& scheduled = filter.stepper().rates;
  for (optim::Optimizer* optimizer : optimizers_) {
    for (optim::OptimizerParamGroup& group : optimizer->param_groups()) {
      const std::optional<double> rate =
          groups_.size() < scheduled.size() ? scheduled[groups_.size()] : rate_of(group.options());
      if (!rate) continue;
      // The other rate is the group's own, and too large to be lost in any rounding.
      groups_.push_back({&group.options(), torch::full({}, *rate, torch::kFloat64),
                         0.7 * *rate + 0.013 * static_cast<double>(groups_.size() + 1)});
    }
  }
  for_each_count(optimizers_, [&](std::int64_t count) {
    first_counts[1] = std::max(first_counts[1], static_cast<double>(count));
  });
  set_counts({0, 0});
}

bool HostNumbers::knows(const optim::Optimizer& optimizer) {
  const std::type_info& type = typeid(optimizer);
  return type == typeid(optim::SGD) || type == typeid(optim::Adam) ||
         type == typeid(optim::AdamW) || type == typeid(optim::RMSprop) ||
         type == typeid(optim::Adagrad);
}

std::vector<torch::Tensor> HostNumbers::next() {
  const StepControl& control = filter_.parts().control;
  const torch::Tensor factor = control.schedule
                                   ? control.schedule->at_tensor(clock[0] / control.frame_rate)
                                   : torch::Tensor();
  clock[0].add_(block_);
  const torch::Tensor steps = clock[1].add_(1);
  std::vector<torch::Tensor> numbers;
  for (size_t i = 0; i < groups_.size(); ++i) {
    const auto& [options, base, other_rate] = groups_[i];
    const torch::Tensor rate = i < filter_.stepper().rates.size() ? base * factor : base.clone();
    numbers.push_back(rate);
    add_bias_corrections(dynamic_cast<const optim::AdamOptions*>(options), rate, steps, numbers);
    add_bias_corrections(dynamic_cast<const optim::AdamWOptions*>(options), rate, steps, numbers);
    if (const auto* adagrad = dynamic_cast<const optim::AdagradOptions*>(options))
      numbers.push_back(rate / (1 + (steps - 1) * adagrad->lr_decay()));
  }
  return numbers;
}

void HostNumbers::change_rates() {
  std::vector<double>& scheduled = filter_.stepper().rates;
  for (size_t i = 0; i < groups_.size(); ++i) {
    const double rate = std::exchange(groups_[i].other_rate, groups_[i].rate.item<double>());
    groups_[i].rate.fill_(rate);
    groups_[i].options->set_lr(rate);
    if (i < scheduled.size()) scheduled[i] = rate;
  }
}

void HostNumbers::set_counts(const std::vector<double>& counts) {
  filter_.stepper().frames = static_cast<Index>(counts[0]);
  for_each_count(optimizers_,
                 [&](std::int64_t& count) { count = static_cast<std::int64_t>(counts[1]); });
}

}  // namespace antiphase
