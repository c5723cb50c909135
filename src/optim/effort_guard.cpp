#include "antiphase/optim/effort_guard.hpp"

#include <cmath>

#include "antiphase/optim/curvature.hpp"

namespace antiphase {
namespace {

// It gives up this many decibels of reduction for each decibel of effort that it saves.
constexpr double kTrade = 0.15;
// Over the paths' gain: the most that the trade may ask for, and what an alarm adds.
constexpr double kMostTraded = 0.01;
constexpr double kAlarmWeight = 0.005;
// The share of the error that must keep coming back to raise the alarm.
constexpr double kAlarmPersistence = 0.3;
// In periods.
constexpr double kErrorMemory = 0.05, kPersistenceMemory = 0.25, kAlarmMemory = 8,
                 kAgeAfterAlarm = 0.3;
constexpr double kTiny = 1e-200;

}  // namespace

EffortGuard::EffortGuard(const torch::Tensor& weights, double period, double least,
                         double most_power)
    : period_(period),
      least_(least),
      most_power_(most_power),
      waiting_(torch::zeros({}, torch::kFloat64)) {
  for (torch::Tensor* figure :
       {&age_, &error_power_, &weight_, &alarm_, &restraint_, &persistence_, &errors_})
    *figure = weights.new_zeros({weights.size(0), 1, 1, 1});
  for (torch::Tensor* sum : {&gradient_, &moving_, &last_move_}) *sum = torch::zeros_like(weights);
}

std::map<std::string, torch::Tensor*> EffortGuard::state() {
  return {{"waiting", &waiting_},
          {"age", &age_},
          {"error_power", &error_power_},
          {"weight", &weight_},
          {"alarm", &alarm_},
          {"restraint", &restraint_},
          {"persistence", &persistence_},
          {"errors", &errors_},
          {"gradient", &gradient_},
          {"moving", &moving_},
          {"last_move", &last_move_}};
}

void EffortGuard::observe(const torch::Tensor& error, const torch::Tensor& gradient) {
  count_ = static_cast<double>(error.size(1));
  const torch::Tensor errors = error.to(torch::kFloat64).square().sum({1, 2}, true).unsqueeze(3);
  error_power_.lerp_(errors / count_, -std::expm1(-count_ / (kErrorMemory * period_)));
  alarm_ *= std::exp(-count_ / (kAlarmMemory * period_));
  age_ += count_;
  errors_ += errors;
  gradient_ += gradient;
  waiting_ += count_;
}

// With a right Ŝ, a step leaves nothing that the next gradient could follow.
void EffortGuard::check_persistence(const torch::Tensor& frames) {
  const auto waited = waiting_.item<double>();
  if (waited < period_ / kChecksInPeriod) return;
  const torch::Tensor share = -run_dot(gradient_, last_move_) * frames / (waited * errors_ + kTiny);
  persistence_.lerp_(share.clamp(-1, 1), -std::expm1(-waited / (kPersistenceMemory * period_)));
  const torch::Tensor raised = persistence_ > kAlarmPersistence;
  alarm_.masked_fill_(raised, kAlarmWeight);
  persistence_.masked_fill_(raised, 0);
  age_ = torch::where(raised, age_.clamp_max(kAgeAfterAlarm * period_), age_);
  last_move_.copy_(moving_);
  for (const torch::Tensor& sum : {waiting_, errors_, gradient_, moving_}) sum.zero_();
}

torch::Tensor EffortGuard::weight(const torch::Tensor& weights,
                                  const torch::Tensor& effort_gradient, const torch::Tensor& frames,
                                  double path_gain) {
  gradient_.addcmul_(effort_gradient, weight_ * count_ / frames);
  check_persistence(frames);

  const torch::Tensor powers = (weights * effort_gradient).sum({2, 3}, true).clamp_min(0) / frames;
  const torch::Tensor traded =
      (kTrade * error_power_ / (path_gain * powers.sum(1, true) + kTiny)).clamp_max(kMostTraded);
  // A source's power falls no faster than β², so this closes in on the limit without overshoot.
  const torch::Tensor excess = (powers.amax(1, true) / (most_power_ + kTiny)).clamp(0.8, 16).sqrt();
  restraint_ = (torch::where(excess > 1, restraint_.maximum(traded + 1e-6), restraint_) * excess)
                   .clamp_max(1e12);
  return weight_ = (least_ + traded + alarm_ + restraint_) * path_gain;
}

}  // namespace antiphase
