#include "dsp/fft.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace antiphase::kernel {

// A pass splits each residue modulo zⁿ − c into `radix` residues modulo z^(n/radix) − c^(1/radix).
// `angles_` follows arg c of the residue that each position belongs to.
template <class T>
Fft<T>::Fft(Index bins)
    : bins_(bins), angles_(bins, std::numbers::pi / 2), scratch_(2 * bins), zeros_(bins) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const bool odd_power = std::countr_zero(static_cast<std::uint64_t>(bins)) % 2 == 1;
  for (Index residues = 1; residues < bins; residues *= passes_.back().radix) {
    const Index radix = odd_power && residues == 1 ? 2 : 4;
    const Index part = bins / radix;
    FftPass<T> pass{radix, radix == 2 || residues < ops_.lanes, Buffer<T>(2 * (radix - 1) * part)};
    const Index group = pass.by_element ? 1 : ops_.lanes;
    std::vector<double> next(bins);
    for (Index i = 0; i < part; ++i) {
      const double root = angles_[i] / static_cast<double>(radix);
      for (Index q = 0; q < radix; ++q) {
        const auto power = static_cast<double>(q);
        next[(i / group * radix + q) * group + i % group] =
            std::remainder(root + kTurn * power / static_cast<double>(radix), kTurn);
        if (q == 0) continue;
        pass.twiddles[2 * part * (q - 1) + i] = static_cast<T>(std::cos(power * root));
        pass.twiddles[2 * part * (q - 1) + part + i] = static_cast<T>(std::sin(power * root));
      }
    }
    angles_ = std::move(next);
    passes_.push_back(std::move(pass));
  }
}

// Passes alternate between the scratch and the output, so that the last one lands in the output.
template <class T>
void Fft<T>::forward(const T* first_half, const T* second_half, T* spectrum) {
  size_t left = passes_.size();
  for (const FftPass<T>& pass : passes_) {
    T* out = --left % 2 == 0 ? spectrum : scratch_.data();
    ops_.fft_pass(pass, first_half, second_half, out, bins_);
    first_half = out;
    second_half = out + bins_;
  }
}

template <class T>
void Fft<T>::inverse(const T* spectrum, T* frame) {
  for (size_t left = passes_.size(); left-- > 0;) {
    T* out = left % 2 == 0 ? frame : scratch_.data();
    ops_.inverse_fft_pass(passes_[left], spectrum, out, bins_);
    spectrum = out;
  }
}

Index fft_bins(Index wanted) {
  const Index least = std::max(wanted, Fft<float>::kMinBins);
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

template class Fft<float>;
template class Fft<double>;

}  // namespace antiphase::kernel
