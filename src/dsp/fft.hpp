#pragma once

#include <vector>

#include "simd/simd.hpp"

namespace antiphase::kernel {

/// The transform behind the kernel's block convolutions: 2·bins real samples to `bins` complex
/// ones.
///
/// It evaluates the frame, as a polynomial, at the roots of z^bins = i. Products of spectra are
/// then negacyclic convolutions, which serve overlap-save as well as cyclic ones do. Unlike a
/// library's real FFT it needs no pass to unpack conjugate pairs and none to sort the bins, which
/// stay in an order that depends on the vector width.
template <class T>
class Fft {
 public:
  static constexpr Index kMinBins = 4 * kMaxLanes;

  /// `bins` is a power of two, at least `kMinBins`.
  explicit Fft(Index bins);

  Index bins() const { return bins_; }
  const Simd<T>& ops() const { return ops_; }
  /// `bins` zeros, to stand for an empty half of a frame.
  const T* zeros() const { return zeros_.data(); }
  /// Bin b holds Σₜ frame[t]·e^(i·t·angle(b)). The angles lie in (−π, π), and no two have the same
  /// size.
  double angle(Index bin) const { return angles_[bin]; }

  /// The two halves of the frame hold `bins` samples each. No output may overlap an input.
  void forward(const T* first_half, const T* second_half, T* spectrum);
  void inverse(const T* spectrum, T* frame);

 private:
  Simd<T> ops_ = simd<T>();
  Index bins_;
  std::vector<FftPass<T>> passes_;
  std::vector<double> angles_;
  Buffer<T> scratch_, zeros_;
};

/// The smallest number of bins that `Fft` takes and that is at least `wanted`.
Index fft_bins(Index wanted);

}  // namespace antiphase::kernel
