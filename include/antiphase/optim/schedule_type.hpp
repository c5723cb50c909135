#pragma once

#include <functional>

#include "antiphase/core/options.hpp"

namespace antiphase {

/// The factor on the step, given the seconds of signal learnt from so far.
using Schedule = std::function<double(double seconds)>;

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
