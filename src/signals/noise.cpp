#include "signals/noise.hpp"

#include <cmath>
#include <memory>

#include "antiphase/core/error.hpp"
#include "dsp/convolver.hpp"
#include "dsp/random.hpp"
#include "dsp/spectrum.hpp"

namespace antiphase {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

Stream white(const NoiseContext& context) {
  return [random = Random(context.seed, context.trial, Purpose::kNoise)](Index count) mutable {
    return random.noise(count, 1);
  };
}

// White noise through a filter with this gain at each frequency in hertz, at unit power.
Stream shaped(const NoiseContext& context, const std::function<double(double)>& gain) {
  constexpr Index kTaps = 2048;
  FirMatrix filter =
      design_filter(kTaps, [&](double frequency) { return gain(frequency * context.rate); });
  const double norm = std::sqrt(energy(filter.values));
  if (norm == 0) {
    refuse(
        "The synthetic noise has no band below half the rate of {} Hz. Widen it, or raise --rate.",
        context.rate);
  }
  for (double& tap : filter.values) tap /= norm;
  const auto convolver = std::make_shared<kernel::Convolver<double>>(filter, 1024);
  const Stream stream = [read = white(context), convolver](Index count) {
    Signal output(count, 1);
    convolver->process(read(count).row(0), count, output.row(0));
    return output;
  };
  stream(kTaps);  // fills the filter, so that the noise starts at its full level
  return stream;
}

// Changes each sample of `stream`, given its time in seconds.
Stream mapped(Stream stream, double rate, std::function<double(double value, double time)> map) {
  return [stream = std::move(stream), rate, map = std::move(map),
          position = 0.0](Index count) mutable {
    Signal signal = stream(count);
    for (double& value : signal.values) value = map(value, position++ / rate);
    return signal;
  };
}

double band(double hertz, double low, double high) { return hertz >= low && hertz <= high ? 1 : 0; }
double roll_off(double hertz, double corner) { return 1 / std::hypot(1, hertz / corner); }
double peak(double hertz, double centre, double width) { return roll_off(hertz - centre, width); }

// A rumble that falls at 6 dB an octave, with engine hum, swelling slowly.
Stream aircraft(const Options& /*options*/, const NoiseContext& context) {
  const Stream rumble = shaped(context, [](double hertz) {
    return band(hertz, 50, 12000) * (roll_off(hertz, 150) + 4 * peak(hertz, 70, 6));
  });
  return mapped(rumble, context.rate, [](double value, double time) {
    return value * (1 + 0.3 * std::sin(kTurn * 0.15 * time));
  });
}

// A rumble with harmonics of the blade-passing frequency, which also chops it.
Stream helicopter(const Options& /*options*/, const NoiseContext& context) {
  constexpr double kBladePass = 24;
  const Stream rumble = shaped(context, [](double hertz) {
    const double harmonics = 1 + 2 * peak(std::remainder(hertz, kBladePass), 0, 3);
    return band(hertz, 50, 9800) * roll_off(hertz, 90) * harmonics;
  });
  return mapped(rumble, context.rate, [](double value, double time) {
    return value * (0.95 + 0.45 * std::sin(kTurn * kBladePass * time));
  });
}

Stream traffic(const Options& /*options*/, const NoiseContext& context) {
  return shaped(context, [](double hertz) { return band(hertz, 40, 1400) * roll_off(hertz, 500); });
}

Stream band_limited(const Options& options, const NoiseContext& context) {
  const double low = options.number("low", 0, context.rate / 2);
  const double high = options.number("high", low);
  return shaped(context, [=](double hertz) { return band(hertz, low, high); });
}

Stream tones(const Options& options, const NoiseContext& context) {
  Random random(context.seed, context.trial, Purpose::kPhases);
  std::vector<std::pair<double, double>> partials;
  for (const double hertz : options.numbers("hertz", 0, context.rate / 2))
    partials.emplace_back(hertz, random.phase());
  const double amplitude = std::sqrt(2 / static_cast<double>(partials.size()));
  return mapped(white(context), context.rate,
                [=, hiss = options.number("hiss")](double value, double time) {
                  value *= hiss;
                  for (const auto& [hertz, phase] : partials)
                    value += amplitude * std::sin(kTurn * hertz * time + phase);
                  return value;
                });
}

// Symmetric alpha-stable noise, by the method of Chambers, Mallows and Stuck (1976).
// At alpha 2 it is Gaussian with unit power; below that its power is infinite.
Stream impulsive(const Options& options, const NoiseContext& context) {
  return [alpha = options.number("alpha", 1, 2),
          random = Random(context.seed, context.trial, Purpose::kNoise)](Index count) mutable {
    Signal signal(count, 1);
    for (double& value : signal.values) {
      const double angle = std::numbers::pi * (random.uniform() - 0.5);
      const double exponential = -std::log(std::max(random.uniform(), 0x1p-53));
      value = std::sin(alpha * angle) / std::pow(std::cos(angle), 1 / alpha) *
              std::pow(std::cos((1 - alpha) * angle) / exponential, (1 - alpha) / alpha) /
              std::numbers::sqrt2;
    }
    return signal;
  };
}

}  // namespace

const std::vector<NoiseType>& noise_types() {
  static const OptionInfo level{"level", "0.2", "the RMS"};
  static const std::vector<NoiseType> types{
      {{"aircraft", "Synthetic rumble and engine hum from 50 Hz to 12 kHz.", {level}}, aircraft},
      {{"helicopter", "Synthetic rotor noise from 50 Hz to 9.8 kHz.", {level}}, helicopter},
      {{"traffic", "Synthetic road noise from 40 Hz to 1.4 kHz.", {level}}, traffic},
      {{"white", "Synthetic white Gaussian noise.", {level}},
       [](const Options&, const NoiseContext& context) { return white(context); }},
      {{"band",
        "Synthetic band-limited noise.",
        {{"low", "100", "the lower edge in hertz"},
         {"high", "1000", "the upper edge in hertz"},
         level}},
       band_limited},
      {{"tones",
        "Synthetic sines with random phases.",
        {{"hertz", "250/500/750", "their frequencies"},
         {"hiss", "0", "added white noise, relative to them"},
         level}},
       tones},
      {{"impulsive",
        "Synthetic alpha-stable noise: white, with bangs.",
        {{"alpha", "1.5", "from 1, very impulsive, to 2, Gaussian"},
         {"level", "0.2", "the RMS at alpha 2"}}},
       impulsive}};
  return types;
}

Source synthetic_noise(const NoiseType& type, const Options& options, double rate, Index frames,
                       Index seed) {
  const double level = options.number("level", 0, 1e9);
  return {"synthetic " + type.info.name + " noise", frames, 1, rate,
          [=, open = type.open](Index trial) {
            return mapped(open(options, {rate, seed, trial}), rate,
                          [level](double value, double) { return level * value; });
          }};
}

}  // namespace antiphase
