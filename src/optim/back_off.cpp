#include "optim/back_off.hpp"

#include <cmath>

#include "optim/curvature.hpp"

namespace antiphase {
namespace {

// In periods: how long Newton takes to converge from a fresh start, the memory of what is measured,
// and the memory of the effort.
constexpr double kSettling = 0.5, kMeasuringMemory = 0.25, kEffortMemory = 8;
// Real noise that keeps changing gives a persistence of up to about 0.2.
constexpr double kAlarmingPersistence = 0.25;
// The effort doubles in each check, from the first of these shares of the paths' gain. It stops at
// the second, so that a false alarm costs little, unless control is making the noise louder.
constexpr double kFirstEffort = 1e-3, kMildEffort = 0.01, kMostEffort = 100;

}  // namespace

BackOff::BackOff(const torch::Tensor& weights, double period, double uncontrolled_power)
    : period_(period),
      uncontrolled_power_(uncontrolled_power),
      waiting_(torch::zeros({}, torch::kFloat64)) {
  for (torch::Tensor* figure : {&persistence_, &error_power_, &effort_, &errors_})
    *figure = weights.new_zeros({weights.size(0), 1, 1, 1});
  for (torch::Tensor* sum : {&surprise_, &moving_, &last_move_}) *sum = torch::zeros_like(weights);
}

std::map<std::string, torch::Tensor*> BackOff::state() {
  return {{"waiting", &waiting_},     {"persistence", &persistence_}, {"alarm", &effort_},
          {"errors", &errors_},       {"surprise", &surprise_},       {"moving", &moving_},
          {"last_move", &last_move_}, {"error_power", &error_power_}};
}

void BackOff::observe(const torch::Tensor& error, const torch::Tensor& surprise) {
  errors_ += error.to(torch::kFloat64).square().unsqueeze(3).sum({1, 2}, true);
  surprise_ += surprise;
  waiting_ += error.size(1);
}

torch::Tensor BackOff::check(const torch::Tensor& frames, const torch::Tensor& age) {
  const auto waited = waiting_.item<double>();
  if (waited < period_ / kChecksInPeriod) return age;
  const auto kept = [&](double memory) { return std::exp(-waited / (memory * period_)); };

  // Steps also repeat while the filter is still converging, so those do not count.
  const double settled = kSettling * period_;
  const torch::Tensor share =
      -run_dot(surprise_, last_move_) * frames / (waited * errors_ + kTinyPower);
  persistence_.lerp_(share.clamp(-1, 1) * (age > settled), 1 - kept(kMeasuringMemory));
  const torch::Tensor alarmed = persistence_ > kAlarmingPersistence;

  // Steps also repeat after a change of the primary path, but then they make the error fall.
  const torch::Tensor power = errors_ / waited;
  const torch::Tensor most =
      torch::where(power > uncontrolled_power_, kMostEffort, effort_.clamp_min(kMildEffort));
  effort_ = torch::where(alarmed & (power > error_power_),
                         (2 * effort_).clamp_min(kFirstEffort).minimum(most),
                         effort_ * kept(kEffortMemory));
  error_power_.lerp_(power, 1 - kept(kMeasuringMemory));

  last_move_.copy_(moving_);
  for (const torch::Tensor& sum : {waiting_, errors_, surprise_, moving_}) sum.zero_();
  return torch::where(alarmed, age.clamp_max(settled), age);
}

}  // namespace antiphase
