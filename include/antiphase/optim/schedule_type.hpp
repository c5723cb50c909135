#pragma once

#include <functional>

#include "antiphase/core/options.hpp"

namespace at {
class Tensor;
}

namespace antiphase {

/// The factor on the step, given the seconds of signal learnt from so far.
struct Schedule {
  /// `formula` has an `auto` parameter: the optimizer gives it a number, and a compiled step a
  /// tensor.
  template <class Formula>
  static Schedule of(const Formula& formula) {
    return {formula, formula};
  }

  std::function<double(double seconds)> at;
  std::function<::at::Tensor(const ::at::Tensor& seconds)> at_tensor;
};

/// A schedule's entry in the registry.
struct ScheduleType {
  ComponentInfo info;
  /// `duration` is the seconds of signal that the whole run learns from.
  Schedule (*make)(const Options&, double duration);
};

/// Every schedule. Each also has the option `warmup`, which `make_schedule` applies.
const std::vector<ScheduleType>& schedule_types();

Schedule make_schedule(const ScheduleType& type, const Options& options, double duration);

}  // namespace antiphase
