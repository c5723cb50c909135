#include "jobs/identify/identification.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "jobs/identify/clock_drift.hpp"
#include "jobs/identify/path_fit.hpp"
#include "simulation/meter.hpp"
#include "simulation/operation_threads.hpp"
#include "simulation/sizing.hpp"

namespace antiphase {
namespace {

constexpr Index kChunk = 4096;
constexpr Index kFewestTaps = 16;

// A mean counts as an offset if it is over a twentieth of the channel's standard deviation.
bool is_offset(const Moments& moments, Index channel) {
  return std::abs(moments.mean[channel]) > 0.05 * std::sqrt(moments.variance[channel]);
}

// Paths are looked for in the first second.
Index reach_of(const Scene& scene) {
  return std::max<Index>(1, std::min({std::max<Index>(std::llround(scene.rate), 512), limits::kTaps,
                                      scene.frames / 2}));
}

double fit_bytes(const Scene& scene, Index taps) {
  FilterSpec sizes;
  sizes.references = scene.references;
  sizes.estimate = scene.secondary;
  sizes.taps = taps;
  return curvature_bytes(sizes, 1);
}

// Half a second, if the recording has two samples for each unknown of a microphone, and if the fit
// stays within the memory limit.
Index longest_window(const Scene& scene) {
  Index taps = std::min({std::max<Index>(std::llround(scene.rate / 2), 256), reach_of(scene),
                         scene.frames * 9 / (20 * scene.references)});
  while (taps > kFewestTaps && fit_bytes(scene, taps) > limits::kRunBytes) taps -= taps / 8;
  return std::max<Index>(taps, 1);
}

// The scene's signals about their means. An input keeps a mean that is small, since the mean of
// a finite stretch of noise was really played.
Recording centred(const Scene& scene) {
  const auto part = [&](Signal Chunk::* signal, Index channels) {
    return Source{"", scene.frames, channels, scene.rate, [open = scene.open, signal](Index trial) {
                    return Stream([read = open(trial), signal](Index count) {
                      return std::move(read(count).*signal);
                    });
                  }};
  };
  const Source played = part(&Chunk::reference, scene.references),
               heard = part(&Chunk::disturbance, scene.mics());
  Moments input = Moments::of(played, scene.frames);
  for (Index k = 0; k < scene.references; ++k) {
    if (!is_offset(input, k)) input.mean[k] = 0;
  }
  return {less_offsets(played, input.mean),
          less_offsets(heard, Moments::of(heard, scene.frames).mean), scene.frames};
}

// Σ uᵢ·uⱼ as [i, j].
Signal input_products(const Scene& scene) {
  Signal products(scene.references, scene.references);
  for_each_chunk(centred(scene), kChunk, [&](const Chunk& chunk, Index) {
    const Signal& u = chunk.reference;
    for (Index t = 0; t < u.frames; ++t) {
      for (Index i = 0; i < u.channels; ++i) {
        for (Index j = 0; j <= i; ++j) products(i, j) += u(t, i) * u(t, j);
      }
    }
  });
  return products;
}

void require_distinct_sources(const std::string& name, const Scene& scene) {
  const Signal products = input_products(scene);
  for (Index i = 0; i < scene.references; ++i) {
    if (products(i, i) == 0)
      refuse(
          "Channel {0} of {1} is silent, so its paths cannot be measured. Pick the others, as in "
          "'{1}:1'.",
          i + 1, name);
    for (Index j = 0; j < i; ++j) {
      if (products(i, j) * products(i, j) < 0.98 * products(i, i) * products(j, j)) continue;
      refuse(
          "Channels {} and {} of {} play the same signal, so their paths cannot be told apart. Use "
          "--write-excitation.",
          j + 1, i + 1, name);
    }
  }
}

// Alternates between fitting the paths and measuring the drift that their residual still shows.
double refine_drift(const Recording& recording, double drift, PathFit& fit) {
  constexpr int kMostSteps = 8;
  // A drift is real if it is this many standard errors, which leaves room for coloured noise, and
  // moves the end of the recording by this many samples.
  constexpr double kSignificance = 12, kLeastShift = 1e-3;
  const auto matters = [&](double size, double least) {
    return std::abs(size) > std::max(least, kLeastShift / static_cast<double>(recording.frames));
  };
  DriftEstimate more;
  for (int step = 0; step < kMostSteps; ++step) {
    more = remaining_drift(fit.recording(), fit.paths());
    if (!matters(more.drift, (drift == 0 ? kSignificance : 1) * more.standard_error)) break;
    drift += more.drift;
    fit.refit(on_one_clock(recording, drift));
  }
  if (drift == 0 || matters(drift, kSignificance * more.standard_error)) return drift;
  fit.refit(recording);
  return 0;
}

Identification results_of(const PathFit& fit) {
  const Recording& recording = fit.recording();
  const std::vector<double> heard = Moments::of(recording.heard, recording.frames).variance,
                            left =
                                Moments::of(recording.residual(fit.paths()).heard, recording.frames)
                                    .variance;
  Identification found{.paths = fit.paths(), .residual_db = {}, .uncertainty = fit.uncertainty()};
  for (size_t m = 0; m < heard.size(); ++m)
    found.residual_db.push_back(decibels(left[m], heard[m]));
  found.whole_residual_db =
      decibels(std::reduce(left.begin(), left.end()), std::reduce(heard.begin(), heard.end()));
  return found;
}

}  // namespace

Inputs load_identification(const Experiment& request) {
  if (request.input.empty() || request.output.empty()) {
    refuse(
        "Give --input, which the loudspeakers played, and --output, which the microphones heard. "
        "--write-excitation makes an input.");
  }
  const io::SignalFile input = open_signal(request, request.input),
                       output = open_signal(request, request.output);
  for (const Source* source : {&input.source, &output.source}) {
    if (!request.rate && source->rate == 0) refuse_unknown_rate(source->name);
  }
  Inputs inputs;
  Scene& scene = inputs.scene;
  scene.rate = request.rate.value_or(std::min(input.source.rate, output.source.rate));
  const Source played = inputs.add_signal("input", input),
               heard = inputs.add_signal("output", output);
  inputs.set_length({played, heard});
  scene.open = side_by_side(played, heard);
  scene.references = played.channels;
  scene.secondary = FirMatrix::identity(heard.channels);

  const Index taps = request.taps.value_or(std::min(kFewestTaps, longest_window(scene)));
  if (2 * taps * scene.references > scene.frames) {
    refuse("{} samples are too few for {} of {} each. Record for longer, or use fewer --taps.",
           scene.frames, counted(scene.references, "source"), counted(taps, "tap"));
  }
  // The search for a drift holds the rough paths of both halves of the recording.
  const double search_bytes =
      2 * RoughPaths::bytes(scene.references, scene.mics(), std::max(reach_of(scene), taps));
  if (std::max(fit_bytes(scene, taps), search_bytes) > limits::kRunBytes)
    refuse(
        "The fit would pass the limit of {:.0f} GB. Use fewer --taps, or a few channels at a time.",
        limits::kRunBytes / 1e9);
  require_distinct_sources(played.name, scene);
  for (const Source* source : {&played, &heard}) {
    const Moments moments = Moments::of(*source, scene.frames);
    if (std::ranges::any_of(std::views::iota(Index{0}, source->channels),
                            [&](Index channel) { return is_offset(moments, channel); }))
      inputs.notes.push_back(fmt::format(
          "{} has an offset, which is removed. Only its varying part is fitted.", source->name));
  }
  return inputs;
}

Identification identify(const Scene& scene, std::optional<Index> taps) {
  const OperationThreads threads(1);
  const Recording recording = centred(scene);
  if (energy(Moments::of(recording.heard, scene.frames).variance) == 0)
    refuse("The microphones heard nothing at all. Check --output.");
  const Index reach = std::max(unambiguous_reach(recording, reach_of(scene)), taps.value_or(0));
  std::optional<double> drift = rough_drift(recording, reach);
  PathFit fit(on_one_clock(recording, drift.value_or(0)), taps, reach,
              std::min(reach, longest_window(scene)));
  if (drift) drift = refine_drift(recording, *drift, fit);
  Identification found = results_of(fit);
  found.drift = drift;
  found.rate = scene.rate;
  return found;
}

}  // namespace antiphase
