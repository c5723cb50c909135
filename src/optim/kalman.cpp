#include "antiphase/models/subband_fir.hpp"
#include "antiphase/models/tensors.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "antiphase/optim/optimizer_type.hpp"

namespace antiphase {
namespace {

// A full covariance over more unknowns a bin than this costs more time than its decibel is worth.
constexpr Index kMostFullUnknowns = 64;

torch::Tensor power_of(const torch::Tensor& complex) {
  return torch::real(complex * complex.conj());
}

/// A Kalman filter for each bin and microphone, whose state is the echo path.
///
/// Its observation noise is the error's own recent power. So when the near end talks, the gain
/// falls in just the bins and frames that it fills, and no double-talk detector is needed.
class SubbandKalman final : public ObservingOptimizer {
 public:
  SubbandKalman(const Options& options, const OptimizerContext& context)
      : ObservingOptimizer(context.controller.parameters(), 1),
        filter_(dynamic_cast<const SubbandFir&>(context.controller)),
        weights_(filter_.complex_weights().detach()),
        drift_(options.number("drift", 0, 1)),
        smoothing_(options.number("smoothing", 0, 0.999)),
        floor_(1e-10 * context.levels.disturbance * context.levels.disturbance),
        prior_(prior(options, context.levels)) {
    const std::string form = options.choice("covariance", {"auto", "full", "diagonal"});
    full_ = form == "full" || (form == "auto" && weights_.size(2) <= kMostFullUnknowns);
    covariance_ = prior_.expand(weights_.sizes()).clone();
    if (full_) covariance_ = torch::diag_embed(covariance_).to(weights_.scalar_type());
    noise_ = prior_.new_zeros({weights_.size(0), weights_.size(1), 1});
    evidence_ =
        prior_.new_zeros({2, weights_.size(0) / filter_.bands().bins(), 1, weights_.size(1), 1});
    keep("covariance", covariance_);
    keep("noise", noise_);
    keep("evidence", evidence_);
  }

  Needs needs() const override { return Needs::kSignals; }

  void observe(const Observation& observation) override {
    regressor_ = filter_.regressors(observation.window);  // [run·bin, 1, n]
    error_ = as_complex(observation.error).mT();          // [run·bin, mic, 1]
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    noise_.lerp_(power_of(error_), 1 - smoothing_);
    // The path follows h ← a·h + noise of power (1 − a²)·|h|², beside a steady drift. A little of
    // the prior drifts in too, or a path that was once silent could never be learnt.
    const torch::Tensor kept = persistence();
    const torch::Tensor variances =
        full_ ? torch::real(covariance_).diagonal(0, 2, 3) : covariance_;
    variances.addcmul_(power_of(weights_), drift_ + 1 - kept.square()).add_(prior_, 0.01 * drift_);

    const torch::Tensor conjugate = regressor_.conj().resolve_conj();
    const torch::Tensor z =
        full_ ? covariance_.matmul(conjugate.unsqueeze(3)).squeeze(3) : covariance_ * conjugate;
    const torch::Tensor scale =
        (torch::real(z.bmm(regressor_.mT())).clamp_min(0) + noise_ + floor_).rsqrt();
    const torch::Tensor u = z * scale;
    weights_.addcmul_(u, error_ * scale).mul_(kept);
    if (full_) {
      covariance_.addcmul_(u.unsqueeze(3), u.conj().resolve_conj().unsqueeze(2), -1);
    } else {
      covariance_.sub_(power_of(u));
    }
    variances.clamp_min_(0);
    return {};
  }

 private:
  // The echo's energy rises to its first arrival and then dies away. It sums to twice the gain²
  // that would explain the whole mixture, by the levels of each microphone and reference.
  torch::Tensor prior(const Options& options, const Levels& levels) const {
    const Index frames = filter_.history() + 1;
    const Index references = weights_.size(2) / frames;
    const double decay = options.number("decay", 0.01, 1);
    Array shape{{weights_.size(2)}, {}};
    for (Index age = frames - 1 - Subbands::lead(frames); std::ssize(shape.values) < shape.shape[0];
         --age) {
      // The floor keeps late reflections within reach.
      const double share = age < 0 ? std::pow(0.3, -age) : std::max(std::pow(decay, age), 1e-3);
      shape.values.insert(shape.values.end(), references, share);
    }
    const torch::Tensor shares = to_tensor(shape, tensors()[0].options());
    const auto powers = [&](const std::vector<double>& rms, double typical) {
      return (to_tensor(Array{{std::ssize(rms)}, rms}, shares.options()) / typical).square();
    };
    return shares / shares.sum() * (2 * levels.gain() * levels.gain()) *
           powers(levels.mics, levels.disturbance).unsqueeze(1) /
           powers(levels.reference, levels.mean_reference()).repeat(frames);
  }

  // a, as [run·bin, mic, 1]. When the path changes, the error holds minus the echo estimate, in all
  // bins at once; a near-end voice has no such likeness. Past a threshold, the path is let go.
  torch::Tensor persistence() {
    constexpr double kMemory = 0.9, kThreshold = 0.2, kLetGo = 0.25, kLeastEvidence = 10;
    const Index bins = filter_.bands().bins();
    const torch::Tensor estimate = weights_.bmm(regressor_.mT());
    const torch::Tensor power = power_of(estimate);
    const torch::Tensor terms =
        torch::stack({-torch::real(error_ * estimate.conj()), power}) / (noise_ + power + floor_);
    evidence_.mul_(kMemory).add_(terms.unflatten(1, {-1, bins}).sum(2, true));
    const torch::Tensor lost =
        (evidence_[0] / (evidence_[1] + kLeastEvidence) - kThreshold).clamp(0, 1);
    return (1 - kLetGo * lost).expand({-1, bins, -1, -1}).flatten(0, 1);
  }

  const SubbandFir& filter_;
  torch::Tensor weights_;  // complex [run·bin, mic, n]
  double drift_, smoothing_, floor_;
  bool full_ = false;
  torch::Tensor prior_;       // [mic, n]
  torch::Tensor covariance_;  // complex [run·bin, mic, n, n], or its real diagonal
  torch::Tensor noise_, evidence_, regressor_, error_;
};

}  // namespace

OptimizerType kalman_optimizer() {
  return {
      .info = {"kalman",
               "A Kalman filter in each band, which holds still in double talk. It takes no step.",
               {{"drift", "0.001", "the process noise of a frame, as a share of |h|²"},
                {"decay", "0.8", "how the prior falls from one frame of the echo to the next"},
                {"smoothing", "0.8", "the memory of the error's power"},
                {"covariance", "auto", "full or diagonal: full up to 64 unknowns a band"}}},
      .make = [](const Options& options,
                 const OptimizerContext& context) -> std::shared_ptr<torch::optim::Optimizer> {
        return std::make_shared<SubbandKalman>(options, context);
      },
      .sets_its_own_rate = true,
      .least_squares = true,
      .in_subbands = true,
      .bytes = [](double parameters, double frames) { return 16 * parameters * frames; }};
}

}  // namespace antiphase
