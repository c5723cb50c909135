#include "models/hybrid_learning.hpp"

#include <torch/autograd.h>

#include "antiphase/models/tensors.hpp"

namespace antiphase {
namespace {

// κ grows by a tenth after four falls of the error, and shrinks by a tenth after two swings.
class StepLength {
 public:
  explicit StepLength(double kappa) : kappa_(kappa) {}

  double kappa() const { return kappa_; }

  void record(double error) {
    errors_.push_back(error);
    const Index epoch = std::ssize(errors_) - 1;
    const auto fell = [&](Index ago) { return errors_[epoch - ago] < errors_[epoch - ago - 1]; };
    if (epoch - last_shrunk_ >= 4 && fell(0) && !fell(1) && fell(2) && !fell(3)) {
      kappa_ *= 0.9;
      last_shrunk_ = epoch;
    } else if (epoch - last_grown_ >= 4 && fell(0) && fell(1) && fell(2) && fell(3)) {
      kappa_ *= 1.1;
      last_grown_ = epoch;
    }
  }

 private:
  double kappa_;
  std::vector<double> errors_;
  Index last_shrunk_ = 0, last_grown_ = 0;
};

// How large a module's input is in the units of κ and the ridge. Those are the signal's own, unless
// it is so small that κ would fling a centre out of its range; then its range counts as one.
torch::Tensor units_of(const torch::Tensor& range, const torch::Tensor& scale) {
  return torch::where(range * scale < 0.1, 1 / range, scale);
}

// The ridge of each coefficient. Least squares is unchanged by the target's own scale.
torch::Tensor ridges(const HybridData& data, const torch::Tensor& units, Index rules,
                     double ridge) {
  const torch::Tensor per_rule = torch::constant_pad_nd(1 / units, {0, 1}, 1) * data.output_scale;
  torch::Tensor sizes = per_rule.repeat({1, 1, 1, rules});
  if (data.linear.defined()) {
    const torch::Tensor linear = (data.input_scale / units).mean(-1, true);
    sizes = torch::cat({sizes, linear.expand({-1, -1, -1, data.linear.size(3)})}, 3);
  }
  return torch::diag_embed(ridge * sizes.square().squeeze(2));
}

void move_premises(Premises& premises, const torch::Tensor& cost, const torch::Tensor& units,
                   const torch::Tensor& kappa) {
  const std::vector<torch::Tensor> parameters = premises.parameters();
  std::vector<torch::Tensor> gradients = torch::autograd::grad({cost}, parameters);
  const torch::NoGradGuard no_grad;
  const torch::Tensor unit = premises.per_membership(units);
  const auto in_units = [&](size_t i, const torch::Tensor& value) {
    return parameters[i].is_same(premises.slope) ? value : value / unit;
  };
  for (size_t i = 0; i < gradients.size(); ++i) gradients[i] = in_units(i, gradients[i]);
  const torch::Tensor norm = torch::cat(gradients, 3).norm(2, 3, true).clamp_min(1e-300);
  for (size_t i = 0; i < gradients.size(); ++i)
    parameters[i].sub_(in_units(i, kappa * gradients[i] / norm));
}

}  // namespace

torch::Tensor learn_hybrid(Anfis& anfis, const HybridData& data, const HybridOptions& options,
                           Index epochs) {
  const Index runs = anfis.shape.runs;
  const torch::Tensor low = data.inputs.amin(2, true);
  torch::Tensor range = data.inputs.amax(2, true) - low;
  range = torch::where(range > 0, range, 1);
  anfis.premises->spread(low, low + range);
  const torch::Tensor units = units_of(range, data.input_scale);
  const torch::Tensor ridge = ridges(data, units, anfis.shape.rules(), options.ridge);

  const Index coefficient_count = anfis.consequents->coefficients.size(2);
  const torch::Tensor padded_inputs =
      torch::constant_pad_nd(data.inputs, {0, 1}, 1) * data.output_scale;

  std::vector<StepLength> lengths(runs, StepLength(options.kappa));
  std::vector<torch::Tensor> best;  // the premises, then the solution
  torch::Tensor least_error;
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    const torch::Tensor strengths = anfis.premises->forward(data.inputs);
    torch::Tensor fixed =
        Consequents::regressors(strengths.detach() * data.output_scale, data.inputs);
    if (data.linear.defined()) fixed = torch::cat({fixed, data.linear}, 3);
    const torch::Tensor solution = std::get<0>(
        torch::linalg_solve_ex(fixed.mT().matmul(fixed) + ridge, fixed.mT().matmul(data.target)));

    // Each rule's output, [run, 1, T, rule, output], keeps the wide regressors off the graph.
    const torch::Tensor by_rule = solution.narrow(2, 0, coefficient_count)
                                      .unflatten(2, {anfis.shape.rules(), -1})
                                      .transpose(2, 3)
                                      .flatten(3);
    torch::Tensor output = (strengths.unsqueeze(4) *
                            padded_inputs.matmul(by_rule).unflatten(3, {anfis.shape.rules(), -1}))
                               .sum(3);
    if (data.linear.defined())
      output = output + data.linear.matmul(solution.slice(2, coefficient_count));
    const torch::Tensor cost = (output - data.target).square().sum({1, 2, 3}, true);
    const torch::Tensor error = cost.detach();
    std::vector<torch::Tensor> now = anfis.premises->parameters();
    now.push_back(solution);
    if (epoch == 0) {
      best = now;
      least_error = error;
    }
    for (size_t i = 0; i < now.size(); ++i)
      best[i] = torch::where(error < least_error, now[i], best[i]).detach();
    least_error = torch::fmin(error, least_error);

    Array kappa = to_array(error);
    for (Index run = 0; run < runs; ++run) {
      const double run_error = std::exchange(kappa.values[run], lengths[run].kappa());
      lengths[run].record(run_error);
    }
    move_premises(*anfis.premises, cost.sum(), units, to_tensor(kappa, error.options()));
  }

  const std::vector<torch::Tensor> premises = anfis.premises->parameters();
  for (size_t i = 0; i < premises.size(); ++i) premises[i].detach().copy_(best[i]);
  const torch::Tensor coefficients = anfis.consequents->coefficients.detach();
  coefficients.copy_(best.back().narrow(2, 0, coefficients.size(2)));
  return best.back().slice(2, coefficients.size(2));
}

}  // namespace antiphase
