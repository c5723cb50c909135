#include "jobs/cancel/tracking_choice.hpp"

#include <algorithm>
#include <cmath>

#include "antiphase/core/error.hpp"

namespace antiphase {
namespace {

// A recording need not be cancelled as it comes, so it gets the covariance that learns faster.
constexpr Index kOfflineCovarianceFrames = 16;
// The rehearsal ends when the delay has stood this long, or when it has heard this much.
constexpr double kSettledSeconds = 1, kRehearsedSeconds = 30;

// One for a level that any sound card could give.
double gain_into_range(double level) {
  return level > 1e-7 && level < 1e5 ? 1 : std::exp2(-std::round(std::log2(level)));
}

// Empty if nothing keeps the filter out of the canceller.
std::string obstacle(const Case& prepared, const Setup& setup) {
  const Experiment& request = prepared.experiment;
  const FilterSpec& filter = setup.filter;
  const auto usual = registry::find(registry::optimizers(), "optimizer", "kalman");
  if (!prepared.inputs->is_audio) return "it is for recorded audio at 4 to 384 kHz";
  if (filter.optimizer.options.spec() != usual.options.spec())
    return "it is --algorithm kalman with its default options";
  if (request.align == "on" || request.align == "off")
    return "it follows the delay, unlike --align " + request.align;
  if (!request.weights.empty() || setup.training.epochs > 0)
    return "it takes neither --weights nor --epochs";
  if (request.bound == "true") return "no fixed filter bounds it, so it takes no --bound";
  if (request.live == "true" && request.offsets == "remove")
    return "live, it cannot know the mean that --offsets remove takes out";
  if (setup.backend.engine != Engine::kKernel || request.engine == "both" ||
      setup.backend.float64 || setup.backend.device != "cpu")
    return "it runs only as the CPU's kernel, in float32";
  return {};
}

}  // namespace

bool asks_for_tracking(const Experiment& request) {
  return request.live == "true" || request.align == "track" || request.suppression ||
         request.latency_ms;
}

EchoCancellerOptions canceller_options(const Experiment& request, double rate, Index references,
                                       Index mics) {
  EchoCancellerOptions options{.rate = rate, .loudspeakers = references, .microphones = mics};
  options.latency_ms = request.latency_ms.value_or(options.latency_ms);
  options.suppression = request.suppression.value_or(options.suppression);
  if (request.taps) options.tail_ms = 1000 * static_cast<double>(*request.taps) / rate;
  if (request.live != "true") options.covariance_frames = kOfflineCovarianceFrames;
  return options;
}

std::optional<EchoTracking> choose_tracking(const Case& prepared, const Setup& setup) {
  const Experiment& request = prepared.experiment;
  const bool asked = asks_for_tracking(request);
  // Naming the parts asks for the plain filter. Every file that an earlier release saved does so.
  if (!asked && !(request.model.empty() && request.optimizer.empty())) return std::nullopt;
  if (const std::string reason = obstacle(prepared, setup); !reason.empty()) {
    if (!asked) return std::nullopt;
    refuse(
        "--live, --suppression, --latency-ms and --align track need the echo canceller, but {}. "
        "Leave out one or the other.",
        reason);
  }
  const FilterSpec& filter = setup.filter;
  EchoTracking tracking{
      .options = canceller_options(request, filter.rate, filter.references, filter.mics()),
      .reference_gain = gain_into_range(std::ranges::max(filter.levels.reference)),
      .mixture_gain = gain_into_range(filter.levels.disturbance)};
  try {
    tracking.make();
  } catch (const InputError&) {
    // The plain filter takes more channels and other lengths.
    if (asked) throw;
    return std::nullopt;
  }
  return tracking;
}

std::optional<double> rehearsed_delay(const EchoTracking& tracking, const Scene& scene) {
  EchoTracking quick = tracking;
  quick.options.suppression = 0;
  quick.options.covariance_frames = EchoCancellerOptions().covariance_frames;
  EchoCanceller canceller = quick.make();
  const ChunkStream read = scene.open(0);
  const Index step = std::lround(scene.rate / 10);
  const Index end = std::min<Index>(scene.frames, std::lround(kRehearsedSeconds * scene.rate));
  std::optional<double> delay;
  Signal cleaned, linear;
  for (Index time = 0, since = 0; time < end; time += step) {
    const Chunk chunk = read(step);
    quick.process(canceller, chunk.reference, chunk.disturbance, cleaned, linear);
    const std::optional<double> now = canceller.delay_ms();
    // A delay that is only placed more finely within its frame has not moved.
    if (!now || !delay || std::abs(*now - *delay) > quick.options.latency_ms / 4) since = time;
    delay = now;
    if (static_cast<double>(time - since) >= kSettledSeconds * scene.rate) break;
  }
  return delay ? std::optional(*delay / 1000 * scene.rate) : std::nullopt;
}

// All of a mixture's power is taken to be echo.
ExpectedEcho head_start(const EchoTracking& tracking, const Levels& levels, double delay) {
  ExpectedEcho expected;
  expected.delay_ms =
      std::clamp(1000 * delay / tracking.options.rate, 0.0, tracking.options.longest_delay_ms);
  for (const double mic : levels.mics) {
    for (const double reference : levels.reference) {
      const double gain = mic * tracking.mixture_gain / (reference * tracking.reference_gain);
      expected.power_gains.push_back(std::min(gain * gain, 1e24));
    }
  }
  return expected;
}

}  // namespace antiphase
