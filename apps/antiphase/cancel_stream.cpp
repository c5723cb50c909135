// `cancel` on inputs that come through a pipe: a hop in, a hop out.
#include <algorithm>
#include <set>

#include "antiphase/core/error.hpp"
#include "audio_tool.hpp"
#include "core/text.hpp"
#include "io/audio_stream.hpp"
#include "io/input.hpp"
#include "jobs/cancel/tracking_choice.hpp"

namespace antiphase::cli {
namespace {

bool is_raw(const io::Path& file, const AudioFlags& audio) {
  const std::string extension = lower(file.extension().string());
  return !audio.raw.empty() && (io::is_pipe(file) || extension == ".raw" || extension == ".pcm");
}

io::AudioReader open_input(const io::Path& file, const Experiment& request,
                           const AudioFlags& audio) {
  if (!is_raw(file, audio)) return {file, {}};
  if (!request.rate) refuse("Raw samples store no rate. Give it with --rate.");
  return {file, io::RawFormat{audio.raw, audio.raw_channels, *request.rate}};
}

// As in "-:1,2" or "-:1-2". With no selector, all of them.
std::vector<Index> picked_channels(const io::InputName& name, Index channels) {
  std::vector<Index> picked;
  const std::string what = "A channel of " + name.file.string();
  for (const std::string& part :
       split(name.selector.empty() ? fmt::format("1-{}", channels) : name.selector, ',')) {
    const size_t dash = part.find('-');
    const Index first = integer_in_range(what, part.substr(0, dash), 1, channels);
    const Index last = dash == std::string::npos
                           ? first
                           : integer_in_range(what, part.substr(dash + 1), first, channels);
    for (Index channel = first; channel <= last; ++channel) picked.push_back(channel - 1);
  }
  return picked;
}

Experiment stream_request(const Plan& plan) {
  const std::set<std::string> taken{"reference", "mixture",     "rate",      "taps",
                                    "live",      "suppression", "latency-ms"};
  for (const Assignment& given : plan.settings) {
    if (!taken.contains(given.setting->name))
      refuse("A pipe or raw samples go straight through the live canceller, which takes no --{}.",
             given.setting->name);
  }
  Experiment request = only_experiment(plan, "A pipe");
  if (request.reference.empty() || request.mixture.empty())
    refuse("Give both --reference and --mixture, as in --mixture -:1 --reference -:2.");
  request.live = "true";
  return request;
}

void print_state(const EchoCanceller& canceller) {
  if (const auto delay = canceller.delay_ms()) {
    fmt::println(stderr,
                 "At the end, the echo came {:.1f} ms after the reference, drifted by {:+.0f} ppm, "
                 "and was {:.1f} dB down before suppression.",
                 *delay, canceller.drift_ppm(), canceller.erle_db());
  } else {
    fmt::println(stderr, "No echo of the reference was found.");
  }
}

}  // namespace

bool is_stream(const Experiment& request, const AudioFlags& audio) {
  return std::ranges::any_of(std::array{request.reference, request.mixture},
                             [&](const std::string& name) {
                               const io::Path file = io::InputName::parse(name).file;
                               return io::is_pipe(file) || is_raw(file, audio);
                             });
}

int cancel_stream(const Plan& plan, const AudioFlags& audio) {
  const Experiment request = stream_request(plan);
  const io::InputName mixture = io::InputName::parse(request.mixture),
                      reference = io::InputName::parse(request.reference);
  const bool shared = mixture.file == reference.file;
  if (shared && (mixture.selector.empty() || reference.selector.empty()))
    refuse(
        "Both inputs come from {0}. Pick their channels, as in --mixture {0}:1 --reference {0}:2.",
        mixture.file.string());
  io::AudioReader mic = open_input(mixture.file, request, audio);
  std::optional<io::AudioReader> own_far;
  io::AudioReader& far = shared ? mic : own_far.emplace(open_input(reference.file, request, audio));
  for (const double rate : {far.rate(), request.rate.value_or(mic.rate())}) {
    if (rate != mic.rate())
      refuse(
          "The mixture is at {:g} Hz, not {:g}, and a stream is not resampled. Convert it first.",
          mic.rate(), rate);
  }
  const std::vector<Index> mics = picked_channels(mixture, mic.channels()),
                           loudspeakers = picked_channels(reference, far.channels());
  const EchoTracking tracking{
      canceller_options(request, mic.rate(), std::ssize(loudspeakers), std::ssize(mics))};
  EchoCanceller canceller = tracking.make();
  io::AudioWriter writer(audio.output, std::ssize(mics), mic.rate(), audio.raw);

  // The canceller's first outputs come before the mixture's start, and silence brings out its last.
  Index early = canceller.latency();
  Signal cleaned, linear;
  const auto pass = [&](const Signal& played, const Signal& heard) {
    tracking.process(canceller, played.select(loudspeakers), heard.select(mics), cleaned, linear);
    const Index skipped = std::min(early, cleaned.frames);
    early -= skipped;
    writer.write(cleaned.slice(skipped, cleaned.frames - skipped));
  };
  const Index hop = (canceller.latency() + 1) / 4;
  const auto played_with = [&](const Signal& heard) {
    return shared ? heard : far.read(heard.frames).slice(0, heard.frames);
  };
  for (Signal heard; (heard = mic.read(hop)).frames > 0;) pass(played_with(heard), heard);
  print_state(canceller);
  const Signal silence(canceller.latency(), mic.channels());
  pass(Signal(silence.frames, far.channels()), silence);
  writer.close();
  return kDone;
}

}  // namespace antiphase::cli
