#include <numeric>
#include "antiphase/models/tensors.hpp"
#include "antiphase/optim/observing_optimizer.hpp"
#include "antiphase/optim/optimizer_type.hpp"
#include "models/subband_fir.hpp"
#include "optim/kernel_rules.hpp"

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
        rule_(kalman_options(options, context.levels, context.sizes)),
        prior_(to_tensor(Array{{weights_.size(1), weights_.size(2)}, rule_.prior},
                         tensors()[0].options())) {
    covariance_ = prior_.expand(weights_.sizes()).clone();
    if (is_matrix()) {
      covariance_ = torch::diag_embed(covariance_).to(weights_.scalar_type());
      const torch::Tensor blocks =
          torch::arange(weights_.size(2), prior_.options()).flip(0).div(rule_.block, "floor");
      within_blocks_ = blocks.unsqueeze(1).eq(blocks);
    }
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
    noise_.lerp_(power_of(error_), 1 - rule_.smoothing);
    // The path follows h ← a·h + noise of power (1 − a²)·|h|², beside a steady drift. A little of
    // the prior drifts in too, or a path that was once silent could never be learnt.
    const torch::Tensor kept = persistence();
    const torch::Tensor variances =
        is_matrix() ? torch::real(covariance_).diagonal(0, 2, 3) : covariance_;
    variances.addcmul_(power_of(weights_), rule_.drift + 1 - kept.square())
        .add_(prior_, kernel::KalmanOptions::kPriorDrift * rule_.drift);

    const torch::Tensor conjugate = regressor_.conj().resolve_conj();
    const torch::Tensor z = is_matrix() ? covariance_.matmul(conjugate.unsqueeze(3)).squeeze(3)
                                        : covariance_ * conjugate;
    const torch::Tensor scale =
        (torch::real(z.bmm(regressor_.mT())).clamp_min(0) + noise_ + rule_.floor).rsqrt();
    const torch::Tensor u = z * scale;
    weights_.addcmul_(u, error_ * scale).mul_(kept);
    if (is_matrix()) {
      covariance_.addcmul_(u.unsqueeze(3), u.conj().resolve_conj().unsqueeze(2), -1);
      if (rule_.block < weights_.size(2)) covariance_.mul_(within_blocks_);
    } else {
      covariance_.sub_(power_of(u));
    }
    variances.clamp_min_(0);
    return {};
  }

 private:
  bool is_matrix() const { return rule_.block > 1 || rule_.block == weights_.size(2); }

  // a, as [run·bin, mic, 1].
  torch::Tensor persistence() {
    const Index bins = filter_.bands().bins();
    const torch::Tensor estimate = weights_.bmm(regressor_.mT());
    const torch::Tensor power = power_of(estimate);
    const torch::Tensor terms = torch::stack({-torch::real(error_ * estimate.conj()), power}) /
                                (noise_ + power + rule_.floor);
    evidence_.mul_(kernel::KalmanOptions::kEvidenceMemory)
        .add_(terms.unflatten(1, {-1, bins}).sum(2, true));
    return kernel::KalmanOptions::persistence<torch::Tensor>(evidence_[0], evidence_[1])
        .expand({-1, bins, -1, -1})
        .flatten(0, 1);
  }

  const SubbandFir& filter_;
  torch::Tensor weights_;  // complex [run·bin, mic, n]
  kernel::KalmanOptions rule_;
  torch::Tensor prior_;          // [mic, n]
  torch::Tensor covariance_;     // complex [run·bin, mic, n, n], or its real diagonal
  torch::Tensor within_blocks_;  // [n, n]
  torch::Tensor noise_, evidence_, regressor_, error_;
};

}  // namespace

// The prior sums to twice the gain² that would explain the whole mixture, by the levels of each
// microphone and reference.
kernel::KalmanOptions kalman_options(const Options& options, const Levels& levels,
                                     const ModelSizes& sizes) {
  const Subbands bands = Subbands::for_rate(sizes.rate);
  const Index frames = ceil_div(sizes.taps, bands.hop);
  const double decay = options.number("decay", 0.01, 1);
  std::vector<double> shares, prior;
  for (Index age = frames - 1 - Subbands::lead(frames); std::ssize(shares) < frames; --age)
    shares.push_back(kernel::KalmanOptions::prior_share(age, decay));
  const double total =
      std::reduce(shares.begin(), shares.end()) * static_cast<double>(sizes.references);
  for (const double mic : levels.mics) {
    for (const double share : shares) {
      for (const double reference : levels.reference)
        prior.push_back(2 * share / total *
                        std::pow(levels.output * mic / (levels.disturbance * reference), 2));
    }
  }
  const std::string form = options.choice("covariance", {"auto", "full", "blocks", "diagonal"});
  const Index unknowns = frames * sizes.references;
  Index block = form == "blocks" ? kernel::kKalmanBlockFrames * sizes.references : 1;
  if (form == "full" || (form == "auto" && unknowns <= kMostFullUnknowns)) block = unknowns;
  return {.bins = bands.bins(),
          .references = sizes.references,
          .mics = sizes.sources,
          .frames = frames,
          .drift = options.number("drift", 0, 1),
          .smoothing = options.number("smoothing", 0, 0.999),
          .floor = 1e-10 * levels.disturbance * levels.disturbance,
          .block = block,
          .prior = prior};
}

OptimizerType kalman_optimizer() {
  return {
      .info = {"kalman",
               "A Kalman filter in each band, which holds still in double talk. It takes no step.",
               {{"drift", "0.001", "the process noise of a frame, as a share of |h|²"},
                {"decay", "0.8", "how the prior falls from one frame of the echo to the next"},
                {"smoothing", "0.8", "the memory of the error's power"},
                {"covariance", "auto", "full, blocks or diagonal: full up to 64 unknowns a band"}}},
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
