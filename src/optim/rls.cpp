#include <torch/autograd.h>
#include <torch/optim/adam.h>
#include <torch/serialize/archive.h>

#include "antiphase/models/fir.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "optim/kernel_rules.hpp"

namespace antiphase {
namespace {

// The FIR filter, within the controller or the controller itself, whose taps this parameter holds.
const Fir* owner_of_taps(const Controller& controller, const torch::Tensor& parameter) {
  std::vector<const torch::nn::Module*> modules{&controller};
  for (const auto& part : controller.modules(false)) modules.push_back(part.get());
  for (const torch::nn::Module* module : modules) {
    const auto* fir = dynamic_cast<const Fir*>(module);
    if (fir != nullptr && fir->row().is_same(parameter)) return fir;
  }
  return nullptr;
}

// Appends the prior of each of one run's values of a parameter. An FIR filter's first inputs are
// the references, and any further ones are features at the references' mean level.
void append_priors(const Controller& controller, const torch::Tensor& parameter,
                   const kernel::RlsOptions& rls, std::vector<kernel::RlsPrior>& priors) {
  std::vector<kernel::RlsPrior> by_input{rls.prior};
  Index sources = 1;
  if (const Fir* fir = owner_of_taps(controller, parameter)) {
    by_input = rls.reference_priors;
    by_input.resize(fir->taps().size(2), rls.prior);
    sources = fir->taps().size(1);
  }
  for (Index i = 0; i < parameter.numel() / parameter.size(0); ++i)
    priors.push_back(by_input[i / sources % std::ssize(by_input)]);
}

/// Recursive least squares on the Jacobian of the error, which autograd gives: the textbook's RLS
/// for a linear model, and an extended Kalman filter for any other. Groups with no prior follow
/// Adam.
class JacobianRls final : public ObservingOptimizer, public StateInTensors {
 public:
  JacobianRls(const Options& options, const OptimizerContext& context)
      : ObservingOptimizer(context.controller.parameters(), 1),
        error_power_(context.levels.disturbance * context.levels.disturbance) {
    const Index unknowns = flatten_runs(tensors()).size(1) / context.mics;
    std::vector<kernel::RlsPrior> priors;
    for (const ParameterGroup& group : context.controller.groups()) {
      if (!group.prior) {
        adam_.emplace(group.tensors, group.step.value_or(kUsualPremiseStep));
        continue;
      }
      const kernel::RlsOptions rls = rls_options(options, context.levels, unknowns, &group);
      solved_.insert(solved_.end(), group.tensors.begin(), group.tensors.end());
      for (const torch::Tensor& parameter : group.tensors)
        append_priors(context.controller, parameter, rls, priors);
      forgetting_ = rls.forgetting;
    }
    const auto for_each_run = [&](double kernel::RlsPrior::* field) {
      Array values{{1, std::ssize(priors)}, {}};
      for (const kernel::RlsPrior& prior : priors) values.values.push_back(prior.*field);
      return to_tensor(values, solved_[0].options().dtype(torch::kFloat64))
          .repeat({solved_[0].size(0), 1});
    };
    covariance_ = torch::diag_embed(for_each_run(&kernel::RlsPrior::variance));
    ceiling_ = for_each_run(&kernel::RlsPrior::ceiling).unsqueeze(2);
    keep("covariance", covariance_);
  }

  Needs needs() const override { return Needs::kGraph; }
  torch::optim::Optimizer* inner() override { return adam_ ? &*adam_ : nullptr; }

  void observe(const Observation& observation) override {
    const torch::Tensor& error = observation.error;
    const torch::Tensor values = error.detach().to(torch::kFloat64).flatten(1);
    change_ = torch::zeros_like(ceiling_);
    const Index mics = error.size(2);
    for (Index first = 0; first < values.size(1); first += mics) {
      const torch::Tensor frame = values.narrow(1, first, mics).unsqueeze(2);
      std::vector<torch::Tensor> rows;
      rows.reserve(mics);
      for (Index mic = 0; mic < mics; ++mic)
        rows.push_back(jacobian_row(error, first + mic, frame.narrow(1, mic, 1)));
      downdate(learn_from(rows, frame));
    }
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    descend(solved_, change_.squeeze(2));
    if (adam_) adam_->step();
    return {};
  }

  void save(torch::serialize::OutputArchive& archive) const override {
    ObservingOptimizer::save(archive);
    if (adam_) adam_->save(archive);
  }

  void load(torch::serialize::InputArchive& archive) override {
    ObservingOptimizer::load(archive);
    if (adam_) adam_->load(archive);
  }

 private:
  // ∂e/∂θ of one error as [run, 1, parameter]. Runs are independent, so one pass serves them all.
  // The same pass gives Adam's parameters their gradient, e·∂e/∂θ.
  torch::Tensor jacobian_row(const torch::Tensor& error, Index row, const torch::Tensor& value) {
    const torch::Tensor pick = torch::zeros_like(error, torch::MemoryFormat::Contiguous);
    pick.flatten(1).select(1, row).fill_(1);
    std::vector<torch::Tensor> wanted = solved_;
    if (adam_) std::ranges::copy(adam_->param_groups()[0].params(), std::back_inserter(wanted));
    std::vector<torch::Tensor> gradients = torch::autograd::grad({error}, wanted, {pick}, true);
    const torch::Tensor weight =
        adam_ ? (value / error_power_).to(error.scalar_type()) : torch::Tensor();
    for (size_t i = solved_.size(); i < wanted.size(); ++i) {
      const torch::Tensor share = gradients[i] * per_run(weight, gradients[i]);
      wanted[i].mutable_grad() = row == 0 ? share : wanted[i].grad() + share;
    }
    gradients.resize(solved_.size());
    return flatten_runs(gradients).to(torch::kFloat64).unsqueeze(1);
  }

  // Takes one frame's errors in turn. Each with Jacobian x gives u = Px/√(λ + xᵀPx), and would
  // leave P − uuᵀ for the next. P is large, so it is read only once: the earlier u correct each Px
  // instead. Returns them as [run, n, 1].
  std::vector<torch::Tensor> learn_from(const std::vector<torch::Tensor>& jacobians,
                                        const torch::Tensor& errors) {
    const torch::Tensor products = covariance_.bmm(torch::cat(jacobians, 1).mT());
    std::vector<torch::Tensor> downdates;
    for (Index mic = 0; mic < std::ssize(jacobians); ++mic) {
      const torch::Tensor& x = jacobians[mic];
      torch::Tensor z = products.narrow(2, mic, 1);
      if (mic > 0) {
        const torch::Tensor earlier = torch::cat(downdates, 2);
        z = z - earlier.bmm(x.bmm(earlier).mT());
      }
      const torch::Tensor scale = (x.bmm(z).clamp_min(0) + forgetting_).rsqrt();
      const torch::Tensor error = errors.narrow(1, mic, 1) - x.bmm(change_);
      change_.addcmul_(downdates.emplace_back(z * scale), error * scale);
    }
    return downdates;
  }

  // P ← (P − Σuuᵀ)/λ, which rounds to an exactly symmetric matrix. Parameters at their ceiling are
  // not divided: nothing has excited them for long. The new diagonal is found first, so that a
  // compiled step makes a single pass over P.
  void downdate(const std::vector<torch::Tensor>& downdates) {
    torch::Tensor growth;
    if (forgetting_ < 1) {
      torch::Tensor diagonal = covariance_.diagonal(0, 1, 2).unsqueeze(2);
      for (const torch::Tensor& u : downdates) diagonal = diagonal.addcmul(u, u, -1);
      growth =
          torch::ones_like(ceiling_).masked_fill_(diagonal < ceiling_, 1 / std::sqrt(forgetting_));
    }
    for (const torch::Tensor& u : downdates) covariance_.addcmul_(u, u.mT(), -1);
    if (growth.defined()) covariance_.mul_(growth * growth.mT());
  }

  double error_power_;
  double forgetting_ = 1;
  std::vector<torch::Tensor> solved_;
  std::optional<torch::optim::Adam> adam_;
  torch::Tensor covariance_;        // [run, n, n] in float64, where it stays positive definite
  torch::Tensor ceiling_, change_;  // [run, n, 1]
};

}  // namespace

// P is a covariance over the error's power, and each reference's taps have a prior of their own.
// So these defaults do not depend on the units of any signal.
kernel::RlsOptions rls_options(const Options& options, const Levels& levels, Index unknowns,
                               const ParameterGroup* own) {
  const ParameterGroup group = own != nullptr ? *own : ParameterGroup{};
  const auto prior_of = [&](double expected_size) -> kernel::RlsPrior {
    const double usual = *group.prior * std::pow(expected_size / levels.disturbance, 2);
    const double variance = options.is_auto("delta") ? usual : 1 / options.number("delta", 1e-30);
    return {.variance = variance, .ceiling = group.headroom * std::max(usual, variance)};
  };
  const double memory = std::max(5000.0, 50 * static_cast<double>(unknowns));
  kernel::RlsOptions rls{.forgetting = options.is_auto("forgetting")
                                           ? 1 - 1 / memory
                                           : options.number("forgetting", 0.5, 1),
                         .prior = prior_of(group.are_gains ? levels.gain() : 1)};
  for (const double reference : levels.reference)
    rls.reference_priors.push_back(prior_of(levels.output / reference));
  return rls;
}

OptimizerType rls_optimizer() {
  return {
      .info = {"rls",
               "Recursive least squares on the Jacobian from autograd. It takes no step.",
               {{"forgetting", "auto", "λ: a memory of 50 samples a weight, and at least 5,000"},
                {"delta", "auto", "δ, with P(0) = I/δ: a hundredth of each reference's power"}}},
      .make = [](const Options& options,
                 const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return std::make_shared<JacobianRls>(options, context);
      },
      .sets_its_own_rate = true,
      .least_squares = true,
      .bytes = [](double parameters, double /*frames*/) { return 16 * parameters * parameters; }};
}

}  // namespace antiphase
