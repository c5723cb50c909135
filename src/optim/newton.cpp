#include <torch/csrc/autograd/autograd.h>

#include "antiphase/core/limits.hpp"
#include "antiphase/models/fir.hpp"
#include "antiphase/optim/curvature.hpp"
#include "antiphase/optim/effort_guard.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "antiphase/optim/optimizer_type.hpp"

namespace antiphase {
namespace {

// The unit of its time constants, in frames: a second, or more if that holds too few samples for
// the weights.
double newton_period(const ModelSizes& sizes, Index mics) {
  return std::max({sizes.rate, 2048.0,
                   8 * static_cast<double>(sizes.linear_weights()) / static_cast<double>(mics)});
}

/// Recursive Gauss-Newton: minimises all the errors so far, each as today's weights would have
/// left it, under a fading memory.
///
/// Autograd gives each block's gradient g. With b the descent direction of the whole past and A its
/// `Curvature`: b ← λb − g, A ← λA + block; solve (A + damping)·Δ = b − damping·w; w += Δ;
/// b −= A·Δ. What the few iterations leave unsolved stays in b, and so warms the next start.
class Newton final : public ObservingOptimizer {
 public:
  Newton(const Options& options, const OptimizerContext& context)
      : ObservingOptimizer(context.controller.parameters(), 1),
        fir_(dynamic_cast<Fir&>(context.controller)),
        period_(newton_period(context.sizes, context.mics)),
        memory_(options.is_auto("memory") ? 2 * period_
                                          : options.positive("memory") * context.sizes.rate),
        least_memory_(1.5 * static_cast<double>(context.sizes.taps + context.estimate.taps)),
        ridge_(options.number("ridge", 1e-12, 1)),
        iterations_(options.integer("iterations", 1, 1000)),
        curvature_(context.estimate, context.sizes.runs, context.sizes.references,
                   context.sizes.taps, fir_.row()),
        descent_(torch::zeros_like(fir_.taps(), torch::kFloat64, torch::MemoryFormat::Contiguous)),
        frames_(descent_.new_zeros({context.sizes.runs, 1, 1, 1})),
        guard_(descent_,
               {.period = period_,
                .wary = options.flag("guard"),
                .least = options.number("effort", 0, 1e6),
                .most_power = options.number_or("power", 1000 * std::pow(context.levels.output, 2)),
                .open_gain =
                    static_cast<double>(context.mics) *
                    std::pow(context.levels.disturbance / context.levels.mean_reference(), 2)}) {
    keep("lags", curvature_.lags);
    keep("recent", curvature_.recent);
    keep("descent", descent_);
    keep("frames", frames_);

    for (const auto& [name, member] : guard_.state()) keep(name, *member);
  }

  Needs needs() const override { return Needs::kGraph; }
  void forget_signals() override { curvature_.recent.zero_(); }

  void observe(const Observation& observation) override {
    const torch::Tensor error = observation.error.detach();
    const torch::Tensor row = torch::autograd::grad({observation.error}, tensors(), {error})[0];
    const torch::Tensor gradient = fir_.as_taps(row).to(torch::kFloat64);
    const auto count = static_cast<double>(error.size(1));
    // The memory is a third of the age at first, which soon drops the errors of the first steps.
    const torch::Tensor kept =
        (-count / ((guard_.age() + count) / 3).clamp_max(memory_).clamp_min(least_memory_)).exp();
    const torch::Tensor reference = last_frames(observation.window, error.size(1));
    curvature_.add(reference, kept);
    guard_.observe(reference, error, gradient + descent_ * count / frames_.clamp_min(count));
    descent_ = descent_ * kept - gradient;
    frames_ = frames_ * kept + count;
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    constexpr double kPreconditionerFloor = 1e-3;
    const torch::Tensor weights = fir_.taps().to(torch::kFloat64);
    const WeightMap effort_of = curvature_.effort();
    const torch::Tensor effort_gradient = effort_of(weights);
    const torch::Tensor powers =
        (weights * effort_gradient).sum({2, 3}, true).clamp_min(0) / frames_;
    const torch::Tensor effort =
        guard_.weight(powers, frames_, curvature_.path_gain()) * curvature_.path_gain();
    const torch::Tensor ridge = ridge_ * curvature_.diagonal();
    ConjugateGradient solver(
        [&, hessian = curvature_.hessian(effort)](const torch::Tensor& change) {
          return hessian(change).addcmul(change, ridge);
        },
        curvature_.preconditioner(effort, kPreconditionerFloor + ridge_),
        descent_ - effort * effort_gradient - ridge * weights);
    for (Index i = 0; i < iterations_; ++i) solver.iterate();

    const torch::Tensor next = weights + solver.solution;
    descent_ = solver.residual + effort * effort_of(next) + ridge * next;
    guard_.moved(solver.solution);
    fir_.set_taps(next);
    return {};
  }

 private:
  Fir& fir_;
  double period_, memory_;
  double least_memory_;  // old frames fade within the filter too, which is harmless only if slow
  double ridge_;
  Index iterations_;
  Curvature curvature_;
  torch::Tensor descent_;  // b
  torch::Tensor frames_;   // how many the memory holds
  EffortGuard guard_;
};

}  // namespace

OptimizerType newton_optimizer() {
  return {.info = {"newton",
                   "Damped Gauss-Newton steps on all the errors so far, for FIR. It takes no step.",
                   {{"memory", "auto", "in seconds: 2, or more for very many weights"},
                    {"iterations", "8", "of conjugate gradients in each block"},
                    {"ridge", "1e-6", "on the weights, as a share of the Hessian's diagonal"},
                    {"guard", "true", "raise the weight of Σy² on signs that Ŝ is wrong"},
                    {"effort", "0", "the least weight of Σy², as a share of the paths' gain"},
                    {"power", "auto", "the most mean y² of a source: 30 dB over the expected"}}},
          .make = [](const Options& options,
                     const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
            return std::make_shared<Newton>(options, context);
          },
          .sets_its_own_rate = true,
          .least_squares = true,
          .holds_curvature = true,
          .default_block =
              [](const ModelSizes& sizes, Index mics) {
                const double frames = newton_period(sizes, mics) / EffortGuard::kChecksInPeriod;
                return std::min(round_up(std::llround(frames), 32), limits::kBlock);
              }};
}

}  // namespace antiphase
