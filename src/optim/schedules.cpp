#include <torch/types.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "antiphase/optim/schedule_type.hpp"

namespace antiphase {
namespace {

using std::clamp, std::cos, std::floor, std::pow;

Schedule stepped(const Options& options, double duration) {
  const double every = options.is_auto("every") ? duration / 4 : options.positive("every");
  return Schedule::of([every, factor = options.number("factor", 0, 1)](const auto& seconds) {
    return pow(factor, floor(seconds / every));
  });
}

Schedule exponential(const Options& options, double duration) {
  return Schedule::of([duration, last = options.number("final", 1e-30, 1)](const auto& seconds) {
    return pow(last, seconds / duration);
  });
}

Schedule cosine(const Options& options, double duration) {
  return Schedule::of([duration, last = options.number("final", 0, 1)](const auto& seconds) {
    return last + (1 - last) / 2 * (1 + cos(std::numbers::pi * seconds / duration));
  });
}

}  // namespace

const std::vector<ScheduleType>& schedule_types() {
  static const OptionInfo warmup{"warmup", "0",
                                 "seconds over which the step first rises from zero"};
  static const std::vector<ScheduleType> types{
      {{"step",
        "Cuts the step at even intervals.",
        {{"every", "auto", "the interval in seconds: a quarter of the run"},
         {"factor", "0.5", "what is left after each cut"},
         warmup}},
       stepped},
      {{"exponential",
        "Shrinks the step at a steady rate.",
        {{"final", "0.1", "the share left at the end"}, warmup}},
       exponential},
      {{"cosine",
        "Shrinks the step along half a cosine.",
        {{"final", "0", "the share left at the end"}, warmup}},
       cosine},
      {{"warmup",
        "Raises the step from zero, then holds it.",
        {{"warmup", "auto", "the seconds that it takes: a tenth of the run"}}},
       [](const Options&, double) {
         return Schedule::of([](const auto& seconds) { return pow(seconds, 0); });
       }}};
  return types;
}

Schedule make_schedule(const ScheduleType& type, const Options& options, double duration) {
  Schedule shape = type.make(options, duration);
  const double warmup = options.number_or("warmup", duration / 10);
  if (warmup == 0) return shape;
  const auto warmed = [warmup](const auto& factor) {
    return [warmup, factor](const auto& seconds) {
      return factor(seconds) * clamp(seconds / warmup, 0.0, 1.0);
    };
  };
  return {warmed(shape.at), warmed(shape.at_tensor)};
}

}  // namespace antiphase
