#include "antiphase/optim/effort_guard.hpp"

#include <cmath>

#include "antiphase/optim/curvature.hpp"

namespace antiphase {
namespace {

// It gives up this many decibels of reduction for each decibel of effort that it saves.
constexpr double kTrade = 0.12;
// Over the paths' gain: the most that the first two signs, and the alarm, may ask for.
constexpr double kMostTraded = 0.01, kMostAlarm = 0.005;
// In each step while it is raised.
constexpr double kAlarmGrowth = 1.4;
// The persistence below which the alarm fades, and above which the memory is shortened.
constexpr double kQuietPersistence = 0.03, kStrongPersistence = 0.3;
// In periods. While it is young, steps persist because they are still converging.
constexpr double kPowerMemory = 0.05, kPersistenceMemory = 0.25, kAlarmMemory = 8, kYouth = 0.5;
constexpr double kTiny = 1e-200;
// An alarm fades fast once it holds the error this many bels above its recent best, and the
// persistence is below this: it then does more harm than its cause did.
constexpr double kCostlyBels = 0.5, kCostlyPersistence = 0.1;
constexpr double kDepthMemory = 30, kCostlyAlarmMemory = 0.4;

}  // namespace

EffortGuard::EffortGuard(const torch::Tensor& weights, const Settings& settings)
    : settings_(settings), waiting_(torch::zeros({}, torch::kFloat64)) {
  for (torch::Tensor* figure : {&age_, &error_power_, &reference_power_, &persistence_, &alarm_,
                                &restraint_, &errors_, &depth_})
    *figure = weights.new_zeros({weights.size(0), 1, 1, 1});
  for (torch::Tensor* sum : {&surprise_, &moving_, &last_move_}) *sum = torch::zeros_like(weights);
}

std::map<std::string, torch::Tensor*> EffortGuard::state() {
  return {{"waiting", &waiting_},         {"age", &age_},
          {"error_power", &error_power_}, {"reference_power", &reference_power_},
          {"persistence", &persistence_}, {"alarm", &alarm_},
          {"restraint", &restraint_},     {"errors", &errors_},
          {"surprise", &surprise_},       {"moving", &moving_},
          {"last_move", &last_move_},     {"depth", &depth_}};
}

void EffortGuard::observe(const torch::Tensor& reference, const torch::Tensor& error,
                          const torch::Tensor& surprise) {
  const auto count = static_cast<double>(error.size(1));
  const auto squares = [](const torch::Tensor& signal) {
    return signal.to(torch::kFloat64).square().unsqueeze(3);
  };
  const torch::Tensor errors = squares(error).sum({1, 2}, true);
  error_power_.lerp_(errors / count, fading(count, kPowerMemory));
  reference_power_.lerp_(squares(reference).mean({1, 2}, true), fading(count, kPowerMemory));
  left_ = (error_power_ / (reference_power_ * settings_.open_gain + kTiny)).clamp(kTiny, 1);
  depth_ = (depth_ * (1 - fading(count, kDepthMemory))).maximum(-left_.log10());

  const torch::Tensor costly =
      (left_.log10() + depth_ > kCostlyBels) & (persistence_ < kCostlyPersistence);
  alarm_ *= 1 -
            fading(count, kAlarmMemory) * (persistence_ < kQuietPersistence).to(torch::kFloat64) -
            fading(count, kCostlyAlarmMemory) * costly.to(torch::kFloat64);
  age_ += count;
  errors_ += errors;
  surprise_ += surprise;
  waiting_ += count;
}

// Persistence is the share of the error that the last move claimed to remove, and that is back.
void EffortGuard::check_persistence(const torch::Tensor& frames) {
  const auto waited = waiting_.item<double>();
  if (waited < settings_.period / kChecksInPeriod) return;
  const double youth = kYouth * settings_.period;
  const torch::Tensor share = -run_dot(surprise_, last_move_) * frames / (waited * errors_ + kTiny);
  persistence_.lerp_(share.clamp(-1, 1) * (age_ > youth), fading(waited, kPersistenceMemory));

  age_ = torch::where(persistence_ > kStrongPersistence, age_.clamp_max(youth), age_);
  last_move_.copy_(moving_);
  for (const torch::Tensor& sum : {waiting_, errors_, surprise_, moving_}) sum.zero_();
}

torch::Tensor EffortGuard::weight(const torch::Tensor& powers, const torch::Tensor& frames,
                                  double path_gain) {
  if (settings_.wary) check_persistence(frames);

  const torch::Tensor leak = error_power_ / (path_gain * powers.sum(1, true) + kTiny);

  const torch::Tensor traded =
      (kTrade * leak + 0.05 * left_.pow(3)).clamp_max(settings_.wary ? kMostTraded : 0);

  // A false alarm costs most where the reduction is deep, so from 20 to 38 dB it takes more.
  const torch::Tensor threshold = 0.08 + 0.17 * ((depth_ - 2) / 1.8).clamp(0, 1);
  const torch::Tensor over = persistence_ - threshold;
  alarm_ = torch::where(over > 0, (alarm_ * kAlarmGrowth).maximum(20 * over * leak), alarm_)
               .clamp_max(kMostAlarm);

  // A source's power falls no faster than β² rises, so this closes in on the limit from above.
  const torch::Tensor excess =
      (powers.amax(1, true) / (settings_.most_power + kTiny)).clamp(0.8, 16).sqrt();
  restraint_ = (torch::where(excess > 1, restraint_.maximum(traded + 1e-6), restraint_) * excess)
                   .clamp_max(1e12);
  return settings_.least + traded + alarm_ + restraint_;
}

}  // namespace antiphase
