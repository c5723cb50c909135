#include "setup/inputs.hpp"

#include <algorithm>
#include <cmath>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/audio.hpp"

namespace antiphase {
namespace {

// Whether a file must be resampled, and how its line says so.
bool differs_in_rate(const std::string& name, double stored, double rate) {
  if (stored == 0 || stored == rate) return false;
  if (stored < rate / 1000 || stored > rate * 1000) {
    refuse("{} is at {:g} Hz, too far from the run's {:g} Hz to resample. Check --rate.", name,
           stored, rate);
  }
  return true;
}

std::string rate_text(double stored, double rate) {
  return stored == 0 || stored == rate ? fmt::format("{:g} Hz", rate)
                                       : fmt::format("{:g} Hz, resampled to {:g}", stored, rate);
}

}  // namespace

const InputArray* array_named(const Experiment& request, const std::string& name) {
  return request.arrays.contains(name) ? request.arrays.at(name).get() : nullptr;
}

io::SignalFile open_signal(const Experiment& request, const std::string& name) {
  const InputArray* given = array_named(request, name);
  return given != nullptr ? io::signal_of(name, given->array, given->rate) : io::open_signal(name);
}

io::PathFile read_paths(const Experiment& request, const std::string& name,
                        const std::string& axes) {
  const InputArray* given = array_named(request, name);
  return given != nullptr
             ? io::paths_of(name, {given->array, given->rate, given->uncertainty}, axes)
             : io::read_paths(name, axes);
}

Inputs::Inputs(const Experiment& request)
    : seconds(request.seconds),
      ringing(request.ringing == "cut" ? io::Ringing::kCut : io::Ringing::kKeep),
      ignores_header_rates(request.header_rate == "ignore") {}

Source Inputs::add_signal(const std::string& role, const io::SignalFile& file) {
  Source stored = file.source;
  if (ignores_header_rates && file.rate_is_in_header) stored.rate = 0;
  if (needs_stored_rates && stored.rate == 0) refuse_unknown_rate(stored.name);
  Source source = differs_in_rate(stored.name, stored.rate, scene.rate)
                      ? io::resample(stored, scene.rate)
                      : stored;
  source.rate = scene.rate;  // also for a file that stores none
  lines.push_back(
      {role, stored.name,
       fmt::format("{} x {}, {}, {:.4g} s", counted(stored.frames, "sample"),
                   counted(stored.channels, "channel"), rate_text(stored.rate, scene.rate),
                   static_cast<double>(source.frames) / scene.rate)});
  if (stored.rate == 0 && file.guessed_rate > 0 && file.guessed_rate != scene.rate) {
    notes.push_back(
        fmt::format("If the time column of {} is in seconds, its rate is {:g} Hz, not {:g}.",
                    stored.name, file.guessed_rate, scene.rate));
  }
  return source;
}

FirMatrix Inputs::add_paths(const std::string& role, const io::PathFile& file,
                            const std::string& input_noun) {
  const double rate = ignores_header_rates && file.rate_is_in_header ? 0 : file.rate;
  if (needs_stored_rates && rate == 0) refuse_unknown_rate(file.name);
  const FirMatrix& paths = file.paths;
  lines.push_back({role, file.name,
                   fmt::format("{} x {} x {}, {}", counted(paths.outputs, "mic"),
                               counted(paths.inputs, input_noun), counted(paths.taps, "tap"),
                               rate_text(rate, scene.rate))});
  notes.insert(notes.end(), file.notes.begin(), file.notes.end());
  return differs_in_rate(file.name, rate, scene.rate)
             ? io::resample_paths(file, scene.rate, ringing)
             : paths;
}

void Inputs::set_length(const std::vector<Source>& signals) {
  const auto [shortest, longest] = std::ranges::minmax_element(signals, {}, &Source::frames);
  scene.frames = shortest->frames;
  const Index wanted = seconds ? frames_in(*seconds, scene.rate) : longest->frames;
  if (wanted > scene.frames) {
    notes.push_back(
        fmt::format("The run is cut to the {} samples ({:.4g} s) of {}, the shortest signal.",
                    scene.frames, static_cast<double>(scene.frames) / scene.rate, shortest->name));
  }
  scene.frames = std::min(scene.frames, wanted);
}

void Inputs::follow_recording(const Source& recording, std::vector<Source> others,
                              const Experiment& experiment) {
  if (experiment.length == "shortest") {
    others.push_back(recording);
    set_length(others);
    return;
  }
  set_length({recording});
  for (const Source& other : others) {
    const double gap = static_cast<double>(std::abs(other.frames - scene.frames)) / scene.rate;
    if (other.frames < scene.frames) {
      notes.push_back(fmt::format("{} ends {:.4g} s early, and counts as silent from there on.",
                                  other.name, gap));
    } else if (other.frames > scene.frames && !seconds) {
      notes.push_back(fmt::format("{} goes on for {:.4g} s after {}, where the run ends.",
                                  other.name, gap, recording.name));
    }
  }
}

void refuse_unknown_rate(const std::string& name) {
  refuse(
      "{} stores no sample rate. Give it with --rate, as in --rate 16000; audio at another rate is "
      "then resampled.",
      name);
}

Index frames_in(double seconds, double rate) {
  const double frames = std::round(seconds * rate);
  if (frames < 1 || frames > limits::kSamples) {
    refuse("--seconds {:g} is {:g} samples at {:g} Hz. A run has from 1 to {:g}.", seconds, frames,
           rate, limits::kSamples);
  }
  return static_cast<Index>(frames);
}

}  // namespace antiphase
