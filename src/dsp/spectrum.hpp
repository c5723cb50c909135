#pragma once

#include <functional>
#include <vector>

#include "dsp/fft.hpp"

namespace antiphase {

/// Adds up the power spectrum of a stream, over its channels and over half-overlapping frames.
/// It loses no energy, but the stream's abrupt ends leak into its weak bins. To look at a spectrum,
/// use `welch_spectrum`.
class PowerSpectrum {
 public:
  /// `bins` is rounded up to a power of two.
  PowerSpectrum(Index channels, Index bins);

  void add(const Signal& signal);
  /// The energy of the whole stream in each bin; the bins sum to Σx². Ends the stream.
  /// Bin b is centred on (b + ½) / (2·bins) cycles a sample.
  std::vector<double> finish();

 private:
  kernel::Fft<double> fft_;
  Signal waiting_;
  std::vector<double> window_, energy_;
};

/// The mean power in each bin of a `PowerSpectrum`, averaged over the channels, by Welch's method.
/// A strong band leaks less than −100 dB into bins that are eight or more away.
std::vector<double> welch_spectrum(const Signal& signal, Index bins);

/// Σ |H|² over all the filters, on the bins of a `PowerSpectrum`. No filter is longer than `bins`.
std::vector<double> power_response(const FirMatrix& filters, Index bins);

/// A linear-phase filter whose gain follows `gain` at each frequency, in cycles a sample.
FirMatrix design_filter(Index taps, const std::function<double(double)>& gain);

}  // namespace antiphase
