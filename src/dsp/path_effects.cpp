#include "dsp/path_effects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/limits.hpp"
#include "dsp/random.hpp"
#include "dsp/weighting.hpp"

namespace antiphase {
namespace {

// h(n) = (b(n) − Σᵢ aᵢ·h(n − i)) / a₀, a stretch at a time until one is negligible.
std::optional<std::vector<double>> ring_out(std::span<const double> b, std::span<const double> a) {
  const Index stretch = std::max<Index>(64, std::ssize(a));
  std::vector<double> h;
  for (double total = 0; std::ssize(h) < limits::kTaps && std::isfinite(total);) {
    for (Index count = 0; count < stretch; ++count) {
      const Index n = std::ssize(h);
      double value = n < std::ssize(b) ? b[n] : 0;
      for (Index i = 1; i < std::min(std::ssize(a), n + 1); ++i) value -= a[i] * h[n - i];
      h.push_back(value / a[0]);
    }
    const double last = energy(std::span(h).last(stretch));
    total += last;
    if (std::isfinite(total) && h.size() >= b.size() + stretch && last <= 1e-14 * total) return h;
  }
  return std::nullopt;
}

Index first_strong_tap(std::span<const double> taps, double peak) {
  return std::ranges::find_if(taps, [&](double tap) { return std::abs(tap) >= peak / 2; }) -
         taps.begin();
}

double peak_of(std::span<const double> taps) {
  const auto [least, most] = std::ranges::minmax(taps);
  return std::max(-least, most);
}

}  // namespace

FirMatrix scaled(FirMatrix paths, double gain) {
  for (double& tap : paths.values) tap *= gain;
  return paths;
}

// A fraction of a frame takes a sinc under a Hann window.
FirMatrix delayed(const FirMatrix& paths, double frames) {
  using std::numbers::pi;
  const double fraction = frames - std::floor(frames);
  const Index reach = fraction == 0 ? 0 : 16;
  FirMatrix sinc(1, 1, 2 * reach + 1);
  for (Index i = 0; i < sinc.taps; ++i) {
    const double t = static_cast<double>(i - reach) - fraction;
    const double window = std::cos(pi * t / static_cast<double>(2 * reach + 2));
    sinc.values[i] = t == 0 ? 1 : window * window * std::sin(pi * t) / (pi * t);
  }
  const FirMatrix smeared = in_series(paths, sinc);
  const Index shift = static_cast<Index>(std::floor(frames)) - reach;
  return smeared.tap_range(-shift, std::max<Index>(smeared.taps + shift, 1));
}

FirMatrix perturbed(FirMatrix paths, double share, Index seed) {
  Random random(seed, 0, Purpose::kEstimateError);
  for (Index first = 0; first < std::ssize(paths.values); first += paths.taps) {
    const std::span path = std::span(paths.values).subspan(first, paths.taps);
    const std::vector<double> noise = random.noise(paths.taps, 1).values;
    const double size = share * std::sqrt(energy(path) / energy(noise));
    for (Index l = 0; l < paths.taps; ++l) path[l] += size * noise[l];
  }
  return paths;
}

FirMatrix stacked(const FirMatrix& top, const FirMatrix& bottom) {
  const Index taps = std::max(top.taps, bottom.taps);
  FirMatrix both(top.outputs + bottom.outputs, std::max(top.inputs, bottom.inputs), taps);
  std::ranges::copy(bottom.tap_range(0, taps).values,
                    std::ranges::copy(top.tap_range(0, taps).values, both.values.begin()).out);
  return both;
}

FirMatrix sum_of(const FirMatrix& a, const FirMatrix& b) {
  FirMatrix sum = a.tap_range(0, std::max(a.taps, b.taps));
  std::ranges::transform(sum.values, b.tap_range(0, sum.taps).values, sum.values.begin(),
                         std::plus());
  return sum;
}

std::optional<FirMatrix> impulse_responses(const FirMatrix& numerators,
                                           const FirMatrix& denominators) {
  std::vector<std::vector<double>> responses;
  size_t taps = 0;
  for (Index m = 0; m < numerators.outputs; ++m) {
    for (Index k = 0; k < numerators.inputs; ++k) {
      const auto response =
          ring_out(numerators.filter(m, k),
                   denominators.filter(m % denominators.outputs, k % denominators.inputs));
      if (!response) return std::nullopt;
      taps = std::max(taps, responses.emplace_back(*response).size());
    }
  }
  FirMatrix paths(numerators.outputs, numerators.inputs, static_cast<Index>(taps));
  for (size_t i = 0; i < responses.size(); ++i)
    std::ranges::copy(responses[i], &paths.values[i * taps]);
  return paths;
}

Index arrival(const FirMatrix& paths, Index output, Index input) {
  return first_strong_tap(paths.filter(output, input), peak_of(paths.filter(output, input)));
}

std::optional<Index> arrival(const FirMatrix& paths, Index output) {
  const double peak =
      peak_of({paths.filter(output, 0).data(), static_cast<size_t>(paths.inputs * paths.taps)});
  Index first = paths.taps;
  for (Index k = 0; k < paths.inputs; ++k)
    first = std::min(first, first_strong_tap(paths.filter(output, k), peak));
  return peak > 0 ? std::optional(first) : std::nullopt;
}

double misalignment_db(const FirMatrix& estimate, const FirMatrix& truth) {
  return decibels(energy(sum_of(estimate, scaled(truth, -1)).values), energy(truth.values));
}

}  // namespace antiphase
