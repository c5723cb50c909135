#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {
namespace {

/// A cost of effort, ½·λ·y², for each source. λ is zero up to 80% of the limit, and rises to its
/// most at the limit, following the source's recent power. So the power settles between the two.
class PowerLimit final : public Loss, public StateInTensors {
 public:
  PowerLimit(const Options& options, const LossContext& context)
      : limit_(options.is_auto("power") ? context.levels.output * context.levels.output / 4
                                        : options.positive("power")),
        memory_(options.positive("seconds") * context.frame_rate),
        most_(options.number("stiffness") * context.effort_weight) {
    power_ =
        register_buffer("power", torch::zeros({context.runs, 1, context.sources}, context.tensors));
  }

  torch::Tensor forward(const LossInput& input) override {
    const torch::Tensor squares = input.output.square();
    const torch::Tensor weight = ((power_ / limit_ - 0.8) / 0.2).clamp(0, 1) * (most_ / 2);
    latest_ = squares.detach();
    return (squares * weight).sum();
  }

  void advance() override {
    power_.lerp_(latest_.mean(1, true),
                 -std::expm1(-static_cast<double>(latest_.size(1)) / memory_));
  }
  bool needs_output() const override { return true; }

 private:
  double limit_, memory_, most_;
  torch::Tensor power_, latest_;
};

}  // namespace

LossType power_limit_regularizer() {
  return {{"power-limit",
           "Holds each source's mean y² under a limit, and costs nothing well below it.",
           {{"power", "auto", "the limit: a quarter of what full control is expected to need"},
            {"seconds", "0.25", "how long the mean is"},
            {"stiffness", "10", "the most that effort may weigh against the error"}}},
          [](const Options& options, const LossContext& context) -> std::shared_ptr<Loss> {
            return std::make_shared<PowerLimit>(options, context);
          }};
}

}  // namespace antiphase
