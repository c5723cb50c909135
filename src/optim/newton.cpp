#include <torch/csrc/autograd/autograd.h>
#include <torch/serialize/archive.h>

#include "antiphase/models/fir.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "antiphase/optim/optimizer_type.hpp"
#include "core/limits.hpp"
#include "optim/back_off.hpp"
#include "optim/curvature.hpp"

namespace antiphase {
namespace {

// The unit of its time constants, in frames: a second, or more if that holds too few samples for
// the weights.
double newton_period(const ModelSizes& sizes, Index mics) {
  return std::max({sizes.rate, 2048.0,
                   8 * static_cast<double>(sizes.linear_weights()) / static_cast<double>(mics)});
}

// An error Δ in Ŝ can turn the gradient round where Ŝ is weak, unless the cost also has β·Σy² with
// β ≥ |Δ|²/4. For a relative error u that is spread over all frequencies, |Δ|² averages u² times
// the paths' gain. The factor is larger than 1/4 because some frequencies have more than the
// average.
double effort_for(double uncertainty) { return 0.4 * uncertainty * uncertainty; }

/// Recursive Gauss-Newton: minimises ½Σe² + ½β·Σy² over all frames so far, each as today's weights
/// would have left it, under a fading memory.
///
/// Autograd gives each block's gradients g of ½Σe² and h of ½Σy². Let b be the descent direction of
/// the first over the whole past, c the gradient of the second, and A and E their Hessians, from
/// `Curvature`. Then b ← λb − g and c ← λc + h; solve (A + βE + ridge)·Δ = b − βc − ridge·w; and
/// w += Δ, b −= A·Δ, c += E·Δ. What the few iterations leave unsolved stays in b, and so warms the
/// next start.
///
/// c is not simply E·w. E also counts the output that rings on after the last frame, and on a tone
/// that share changes with the phase at which each block ends, which would shake the weights.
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
        guarded_(options.flag("guard")),
        doubts_estimate_(guarded_ && context.uncertainty > 0),
        least_effort_(std::max(options.number("effort", 0, 1e6),
                               guarded_ ? effort_for(context.uncertainty) : 0)),
        most_power_(options.number_or("power", 1000 * std::pow(context.levels.output, 2))),
        curvature_(context.estimate, context.sizes.runs, context.sizes.references,
                   context.sizes.taps, fir_.row()),
        descent_(torch::zeros_like(fir_.taps(), torch::kFloat64, torch::MemoryFormat::Contiguous)),
        effort_gradient_(torch::zeros_like(descent_)),
        frames_(descent_.new_zeros({context.sizes.runs, 1, 1, 1})),
        age_(torch::zeros_like(frames_)),
        restraint_(torch::zeros_like(frames_)),
        back_off_(descent_, period_,
                  static_cast<double>(context.mics) * std::pow(context.levels.disturbance, 2)) {
    keep("lags", curvature_.lags);
    keep("recent", curvature_.recent);
    keep("descent", descent_);
    keep("frames", frames_);
    keep("age", age_);
    keep("restraint", restraint_);
    for (const auto& [name, member] : back_off_.state()) keep(name, *member);
  }

  Needs needs() const override { return Needs::kGraph; }
  void forget_signals() override { curvature_.recent.zero_(); }

  void observe(const Observation& observation) override {
    const torch::Tensor error = observation.error.detach();
    const torch::Tensor gradient = gradient_of_energy(observation.error);
    const auto count = static_cast<double>(error.size(1));
    // The memory is a third of the age at first, which soon drops the errors of the first steps.
    // Control waits for as long as Ŝ is zero, and that time does not count.
    if (curvature_.path_gain() > 0) age_ += count;
    const torch::Tensor kept =
        (-count / (age_ / 3).clamp_max(memory_).clamp_min(least_memory_)).exp();
    curvature_.add(last_frames(observation.window, error.size(1)), kept);
    if (guarded_) back_off_.observe(error, gradient + descent_ * count / frames_.clamp_min(count));
    descent_ = descent_ * kept - gradient;
    effort_gradient_ =
        effort_gradient_ * kept + gradient_of_energy(fir_.forward(observation.window));
    frames_ = frames_ * kept + count;
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    constexpr double kPreconditionerFloor = 1e-3;
    if (guarded_) age_ = back_off_.check(frames_, age_);
    const torch::Tensor weights = fir_.taps().to(torch::kFloat64);
    const torch::Tensor effort = next_effort(weights) * curvature_.path_gain();
    const torch::Tensor ridge = ridge_ * curvature_.diagonal();
    ConjugateGradient solver(
        [&, hessian = curvature_.hessian(effort)](const torch::Tensor& change) {
          return hessian(change).addcmul(change, ridge);
        },
        curvature_.preconditioner(effort, kPreconditionerFloor + ridge_),
        descent_ - effort * effort_gradient_ - ridge * weights);
    for (Index i = 0; i < iterations_; ++i) solver.iterate();

    const torch::Tensor next = weights + solver.solution;
    effort_gradient_ += curvature_.effort()(solver.solution);
    descent_ = solver.residual + effort * effort_gradient_ + ridge * next;
    if (guarded_) back_off_.moved(solver.solution);
    fir_.set_taps(next);
    return {};
  }

  void save(torch::serialize::OutputArchive& archive) const override {
    ObservingOptimizer::save(archive);
    archive.write("effort_gradient", effort_gradient_, true);
  }

  // The checkpoints of 0.2.0 hold no c, because that release took it to be E·w.
  void load(torch::serialize::InputArchive& archive) override {
    ObservingOptimizer::load(archive);
    torch::Tensor stored;
    if (!archive.try_read("effort_gradient", stored, true))
      stored = curvature_.effort()(fir_.taps().detach().to(torch::kFloat64));
    effort_gradient_.copy_(stored);
  }

 private:
  // The gradient of ½Σ signal², as [run, source, reference, tap].
  torch::Tensor gradient_of_energy(const torch::Tensor& signal) const {
    return fir_.as_taps(torch::autograd::grad({signal}, tensors(), {signal.detach()})[0])
        .to(torch::kFloat64);
  }

  // β over the paths' gain: what Ŝ calls for, plus what holds the loudest source to its limit.
  // A source's power falls no faster than β² rises, so the restraint closes in on that limit from
  // above.
  torch::Tensor next_effort(const torch::Tensor& weights) {
    const torch::Tensor wanted =
        least_effort_ + (doubts_estimate_ ? back_off_.effort() : torch::zeros_like(restraint_));
    const torch::Tensor powers = (weights * effort_gradient_).sum({2, 3}, true) / frames_;
    const torch::Tensor excess =
        (powers.amax(1, true) / (most_power_ + kTinyPower)).clamp(0.8, 16).sqrt();
    restraint_ = (torch::where(excess > 1, restraint_.maximum(wanted + 1e-6), restraint_) * excess)
                     .clamp_max(1e12);
    return wanted + restraint_;
  }

  Fir& fir_;
  double period_, memory_;
  double least_memory_;  // old frames fade within the filter too, which is harmless only if slow
  double ridge_;
  Index iterations_;
  bool guarded_, doubts_estimate_;
  double least_effort_, most_power_;
  Curvature curvature_;
  torch::Tensor descent_, effort_gradient_;  // b and c
  torch::Tensor frames_;                     // how many the memory holds
  torch::Tensor age_;                        // frames since the start, or since a path changed
  torch::Tensor restraint_;
  BackOff back_off_;
};

}  // namespace

OptimizerType newton_optimizer() {
  return {.info = {"newton",
                   "Damped Gauss-Newton steps on all the errors so far, for FIR. It takes no step.",
                   {{"memory", "auto", "in seconds: 2, or more for very many weights"},
                    {"iterations", "8", "of conjugate gradients in each block"},
                    {"ridge", "1e-6", "on the weights, as a share of the Hessian's diagonal"},
                    {"guard", "true",
                     "weigh Σy² by the uncertainty of Ŝ, and more on signs that Ŝ is wrong"},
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
                const double frames = newton_period(sizes, mics) / BackOff::kChecksInPeriod;
                return std::min(round_up(std::llround(frames), 32), limits::kBlock);
              }};
}

}  // namespace antiphase
