#include <algorithm>
#include <cmath>
#include <numbers>

#include "antiphase/optim/schedule_type.hpp"

namespace antiphase {
namespace {

Schedule stepped(const Options& options, double duration) {
  const double every = options.is_auto("every") ? duration / 4 : options.positive("every");
  return [every, factor = options.number("factor", 0, 1)](double seconds) {
    return std::pow(factor, std::floor(seconds / every));
  };
}

Schedule exponential(const Options& options, double duration) {
  return [duration, last = options.number("final", 1e-30, 1)](double seconds) {
    return std::pow(last, seconds / duration);
  };
}

Schedule cosine(const Options& options, double duration) {
  return [duration, last = options.number("final", 0, 1)](double seconds) {
    return std::lerp(last, 1, (1 + std::cos(std::numbers::pi * seconds / duration)) / 2);
  };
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
       [](const Options&, double) -> Schedule { return [](double) { return 1; }; }}};
  return types;
}

Schedule make_schedule(const ScheduleType& type, const Options& options, double duration) {
  return [shape = type.make(options, duration),
          warmup = options.number_or("warmup", duration / 10)](double seconds) {
    return shape(seconds) * (seconds < warmup ? seconds / warmup : 1);
  };
}

}  // namespace antiphase
