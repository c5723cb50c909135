#include "dsp/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace antiphase {
namespace {

using std::numbers::pi;

// Adds |X|² of one frame to `power`, in order of frequency.
void add_power(kernel::Fft<double>& fft, const double* frame, std::vector<double>& power) {
  const Index bins = fft.bins();
  std::vector<double> spectrum(2 * bins);
  fft.forward(frame, frame + bins, spectrum.data());
  for (Index bin = 0; bin < bins; ++bin) {
    power[static_cast<Index>(std::abs(fft.angle(bin)) * static_cast<double>(bins) / pi)] +=
        spectrum[bin] * spectrum[bin] + spectrum[bins + bin] * spectrum[bins + bin];
  }
}

}  // namespace

// The squares of half-overlapping sine windows sum to one, so no sample counts more than another.
PowerSpectrum::PowerSpectrum(Index channels, Index bins)
    : fft_(kernel::fft_bins(bins)),
      waiting_(fft_.bins(), channels),
      window_(2 * fft_.bins()),
      energy_(fft_.bins()) {
  const auto size = static_cast<double>(window_.size());
  for (Index t = 0; t < std::ssize(window_); ++t) {
    window_[t] = std::sin(pi * (static_cast<double>(t) + 0.5) / size) / std::sqrt(size / 2);
  }
}

void PowerSpectrum::add(const Signal& signal) {
  waiting_.append(signal);
  std::vector<double> frame(window_.size());
  Index start = 0;
  for (; start + std::ssize(frame) <= waiting_.frames; start += fft_.bins()) {
    for (Index channel = 0; channel < waiting_.channels; ++channel) {
      for (Index t = 0; t < std::ssize(frame); ++t)
        frame[t] = window_[t] * waiting_(start + t, channel);
      add_power(fft_, frame.data(), energy_);
    }
  }
  if (start > 0) waiting_ = waiting_.slice(start, waiting_.frames - start);
}

std::vector<double> PowerSpectrum::finish() {
  add(Signal(2 * fft_.bins(), waiting_.channels));
  return energy_;
}

// The window is sin⁶, whose side lobes fall by 42 dB an octave. It is narrow, so frames overlap by
// three quarters. Every frame lies wholly inside the signal, and the last ends with it.
std::vector<double> welch_spectrum(const Signal& signal, Index bins) {
  kernel::Fft<double> fft(kernel::fft_bins(bins));
  const Index length = std::min(2 * fft.bins(), signal.frames);
  std::vector<double> window(length), frame(2 * fft.bins()), power(fft.bins());
  for (Index t = 0; t < length; ++t)
    window[t] =
        std::pow(std::sin(pi * (static_cast<double>(t) + 0.5) / static_cast<double>(length)), 6);
  double frames = 0;
  for (Index start = signal.frames - length; length > 0 && start >= 0;
       start -= ceil_div(length, 4)) {
    for (Index channel = 0; channel < signal.channels; ++channel, ++frames) {
      for (Index t = 0; t < length; ++t) frame[t] = window[t] * signal(start + t, channel);
      add_power(fft, frame.data(), power);
    }
  }
  const double scale = frames * energy(window) * static_cast<double>(fft.bins());
  for (double& bin : power) bin = scale > 0 ? bin / scale : 0;
  return power;
}

std::vector<double> power_response(const FirMatrix& filters, Index bins) {
  kernel::Fft<double> fft(bins);
  std::vector<double> power(bins), frame(2 * bins);
  for (Index filter = 0; filter < filters.outputs * filters.inputs; ++filter) {
    std::copy_n(&filters.values[filter * filters.taps], filters.taps, frame.begin());
    add_power(fft, frame.data(), power);
  }
  return power;
}

// Frequency sampling on a fine grid, under a Hamming window.
FirMatrix design_filter(Index taps, const std::function<double(double)>& gain) {
  kernel::Fft<double> fft(kernel::fft_bins(2 * taps));
  const Index bins = fft.bins();
  const double centre = static_cast<double>(taps - 1) / 2;
  std::vector<double> spectrum(2 * bins), response(2 * bins);
  for (Index bin = 0; bin < bins; ++bin) {
    const double magnitude = gain(std::abs(fft.angle(bin)) / (2 * pi));
    spectrum[bin] = magnitude * std::cos(centre * fft.angle(bin));
    spectrum[bins + bin] = magnitude * std::sin(centre * fft.angle(bin));
  }
  fft.inverse(spectrum.data(), response.data());
  FirMatrix filter(1, 1, taps);
  for (Index t = 0; t < taps; ++t) {
    filter.values[t] =
        response[t] *
        (0.54 + 0.46 * std::cos(pi * (static_cast<double>(t) - centre) / (centre + 0.5)));
  }
  return filter;
}

}  // namespace antiphase
