#include "dsp/weighting.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "dsp/fft.hpp"

namespace antiphase {
namespace {

double a_response(double hertz) {
  const double square = hertz * hertz;
  const auto pole = [&](double corner) { return square + corner * corner; };
  return square * square / (pole(20.6) * std::sqrt(pole(107.7) * pole(737.9)) * pole(12194));
}

}  // namespace

// The minimum phase comes from folding the cepstrum onto positive times.
FirMatrix a_weighting(double rate) {
  FirMatrix filter(1, 1, std::clamp<Index>(std::lround(0.032 * rate), 16, 8192));
  kernel::Fft<double> fft(kernel::fft_bins(8 * filter.taps));
  const Index bins = fft.bins();
  std::vector<double> spectrum(2 * bins), frame(2 * bins);
  for (Index bin = 0; bin < bins; ++bin) {
    // The floor keeps the cepstrum short.
    spectrum[bin] = std::log(std::max(
        a_response(rate * fft.angle(bin) / (2 * std::numbers::pi)) / a_response(1000), 1e-4));
  }
  fft.inverse(spectrum.data(), frame.data());
  for (Index t = 1; t < bins; ++t) frame[t] *= 2;
  fft.forward(frame.data(), fft.zeros(), spectrum.data());
  for (Index bin = 0; bin < bins; ++bin) {
    const std::complex value = std::exp(std::complex(spectrum[bin], spectrum[bins + bin]));
    spectrum[bin] = value.real();
    spectrum[bins + bin] = value.imag();
  }
  fft.inverse(spectrum.data(), frame.data());
  std::copy_n(frame.begin(), filter.taps, filter.values.begin());
  return filter;
}

FirMatrix in_series(const FirMatrix& paths, const FirMatrix& after) {
  FirMatrix both(paths.outputs, paths.inputs, paths.taps + after.taps - 1);
  for (Index i = 0; i < std::ssize(paths.values); ++i) {
    double* out = &both.values[i / paths.taps * both.taps + i % paths.taps];
    for (Index l = 0; l < after.taps; ++l) out[l] += paths.values[i] * after.values[l];
  }
  return both;
}

}  // namespace antiphase
