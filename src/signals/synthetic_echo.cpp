#include "signals/synthetic_echo.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "dsp/random.hpp"

namespace antiphase {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

double rms_of(const Signal& signal) {
  return std::sqrt(energy(signal.values) / static_cast<double>(signal.frames));
}

// h∗x, with h ∝ e^(−k/4)·cos 0.9k over 16 taps, at unit norm.
Signal linear_echo(const Signal& x) {
  std::array<double, 16> h{};
  for (int k = 0; k < std::ssize(h); ++k) h[k] = std::exp(-k / 4.0) * std::cos(0.9 * k);
  const double norm = std::sqrt(energy(h));
  Signal y(x.frames, 1);
  for (Index n = 0; n < x.frames; ++n) {
    for (Index k = 0; k < std::ssize(h) && k <= n; ++k) y(n, 0) += h[k] * x(n - k, 0);
    y(n, 0) /= norm;
  }
  return y;
}

Signal saturated(Signal signal) {
  for (double& value : signal.values) value = std::tanh(2 * value);
  return signal;
}

Signal mixed_echo(const Signal& x) {
  Signal y = linear_echo(x);
  for (Index n = 1; n < x.frames; ++n)
    y(n, 0) += 4 * std::sin(x(n, 0)) * x(n - 1, 0) / (1 + x(n - 1, 0) * x(n - 1, 0));
  return y;
}

}  // namespace

const std::vector<EchoType>& echo_types() {
  static const std::vector<EchoType> types{
      {{"linear", "h∗x, with 16 taps.", {}}, linear_echo},
      {{"mixed", "h∗x + 4·sin x(n)·x(n−1)/(1 + x(n−1)²); suits anfis:layout=parallel.", {}},
       mixed_echo},
      {{"saturating", "h∗tanh 2x, a saturating loudspeaker; suits anfis:layout=before.", {}},
       [](const Signal& x) { return linear_echo(saturated(x)); }},
      {{"clipping", "tanh(2·h∗x), a saturating microphone; suits anfis:layout=after.", {}},
       [](const Signal& x) { return saturated(linear_echo(x)); }}};
  return types;
}

Source synthetic_breathing(double rate, Index frames, Index seed) {
  return {"synthetic breathing", frames, 1, rate, [=](Index trial) {
            Random random(seed, trial, Purpose::kPhases);
            const double depth_phase = random.phase();
            const double pace_phase = random.phase();
            double phase = random.phase();
            Signal signal(frames, 1);
            for (Index n = 0; n < frames; ++n) {
              const double time = static_cast<double>(n) / rate;
              const double depth = 1 + 0.2 * std::sin(kTurn * 0.03 * time + depth_phase);
              signal(n, 0) = depth * (std::sin(phase) + 0.3 * std::sin(2 * phase + 1));
              phase += kTurn * 0.18 * (1 + 0.1 * std::sin(kTurn * 0.02 * time + pace_phase)) / rate;
            }
            const double scale = 0.055 / rms_of(signal);
            for (double& value : signal.values) value *= scale;
            return source_of("", std::move(signal), rate).open(0);
          }};
}

SceneOpener with_synthetic_echo(const Source& clean, bool remove_mean, const EchoType& echo,
                                Index frames, Index seed) {
  return [=, echo_of = echo.of](Index trial) {
    Signal wanted = clean.open(trial)(frames);
    const double mean = remove_mean ? std::reduce(wanted.values.begin(), wanted.values.end()) /
                                          static_cast<double>(frames)
                                    : 0;
    for (double& value : wanted.values) value -= mean;
    const double level = rms_of(wanted);
    Signal reference = Random(seed, trial, Purpose::kNoise).noise(frames, 1);
    const Signal interference = echo_of(reference);
    const double gain = std::sqrt(10.0) * level / rms_of(interference);
    Signal mixture = Random(seed, trial, Purpose::kSensorNoise).noise(frames, 1, level / 100);
    for (Index n = 0; n < frames; ++n) mixture(n, 0) += wanted(n, 0) + gain * interference(n, 0);
    return side_by_side(source_of("", std::move(reference), 0),
                        source_of("", std::move(mixture), 0),
                        source_of("", std::move(wanted), 0))(0);
  };
}

}  // namespace antiphase
