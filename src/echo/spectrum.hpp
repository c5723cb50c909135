#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "echo/state.hpp"
#include "simd/simd.hpp"

namespace antiphase::echo {

using Floats = kernel::Buffer<float>;

/// Added to powers that are divided by. It is far below any signal, and far above the denormals.
inline constexpr float kTinyPower = 1e-30F;

/// Σ term(i) for i < count, a multiple of `kMaxLanes`. The partial sums let the loop vectorise.
template <class Term>
float sum_over(Index count, const Term& term) {
  std::array<float, kernel::kMaxLanes> sums{};
  for (Index first = 0; first < count; first += kernel::kMaxLanes) {
#pragma GCC unroll 1
    for (Index lane = 0; lane < kernel::kMaxLanes; ++lane) sums[lane] += term(first + lane);
  }
  return std::reduce(sums.begin(), sums.end());
}

/// One frame of one channel, from the lowest frequency to the highest.
struct Spectrum {
  Floats re, im;

  explicit Spectrum(Index bins) : re(bins), im(bins) {}

  Index bins() const { return std::ssize(re); }
  float power(Index bin) const { return re[bin] * re[bin] + im[bin] * im[bin]; }
  /// The real inner product Σ Re(this·conj(other)).
  float dot(const Spectrum& other) const {
    return sum_over(bins(), [&](Index i) { return re[i] * other.re[i] + im[i] * other.im[i]; });
  }
  float energy() const { return dot(*this); }
  void clear() {
    std::ranges::fill(re, 0.0F);
    std::ranges::fill(im, 0.0F);
  }
  void visit(State& state) { state(re, im); }
};

/// One frame of every channel.
using Spectra = std::vector<Spectrum>;

}  // namespace antiphase::echo
