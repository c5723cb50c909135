#include "signals/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dsp/spectrum.hpp"

namespace antiphase {

namespace {

void add_energies(const Signal& signal, std::vector<double>& sums) {
  for (Index t = 0; t < signal.frames; ++t) {
    for (Index i = 0; i < signal.channels; ++i) sums[i] += signal(t, i) * signal(t, i);
  }
}

}  // namespace

Survey survey(const Scene& scene, const FirMatrix& estimate, Index taps) {
  constexpr Index kChunk = 4096;
  const Index bins = kernel::fft_bins(std::max<Index>(estimate.taps, 256));
  PowerSpectrum spectrum(scene.references, bins);
  std::vector<double> reference(scene.references);
  std::vector<double> disturbance(scene.mics());
  double loudest = 0;
  double log_sum = 0, log_count = 0;
  Survey found;
  const ChunkStream read = scene.open(0);
  for (Index start = 0; start < scene.frames; start += kChunk) {
    const Chunk chunk = read(std::min(kChunk, scene.frames - start));
    spectrum.add(chunk.reference);
    found.signatures[0] += signature(chunk.reference.values);
    found.signatures[1] += signature(chunk.disturbance.values);
    found.signatures[2] += signature(chunk.clean.values);
    add_energies(chunk.disturbance, disturbance);
    for (size_t i = 0; i < chunk.disturbance.values.size(); i += 7) {
      const double size = std::abs(chunk.disturbance.values[i]);
      log_sum += size > 0 ? std::log(size) : 0;
      log_count += size > 0 ? 1 : 0;
    }
    add_energies(chunk.reference, reference);
    if (const double total = energy(chunk.reference.values); total > loudest) {
      loudest = total;
      found.loudest = start;
    }
  }

  const auto mean = [&](double sum, Index channels) {
    return sum > 0 ? sum / static_cast<double>(scene.frames * channels) : 1;
  };
  const auto total = [](const std::vector<double>& sums) {
    return std::reduce(sums.begin(), sums.end());
  };
  const auto each_rms = [&](const std::vector<double>& sums) {
    std::vector<double> levels = sums;
    for (double& level : levels)
      level = std::sqrt(level > 0 ? mean(level, 1) : mean(total(sums), std::ssize(sums)));
    return levels;
  };
  found.levels.reference = each_rms(reference);
  found.levels.mics = each_rms(disturbance);
  found.levels.disturbance = std::sqrt(mean(total(disturbance), scene.mics()));
  // The geometric mean of |d| is 0.53 standard deviations of Gaussian noise.
  found.levels.typical = log_count > 0 ? std::exp(log_sum / log_count) / 0.53 : 1;
  // By Parseval, Σⱼₖₘ Σₙ x′² is the references' energy spectrum times Σₘₖ |Ŝ|².
  const std::vector<double> power = spectrum.finish();
  const double filtered =
      std::inner_product(power.begin(), power.end(), power_response(estimate, bins).begin(), 0.0);
  found.levels.normalizer = mean(static_cast<double>(taps) * filtered, scene.mics());
  // The normaliser is N·Σⱼ x² times the power gain from all sources to a microphone.
  found.levels.output =
      found.levels.disturbance *
      std::sqrt(static_cast<double>(taps) * mean(total(reference), 1) / found.levels.normalizer);
  return found;
}

}  // namespace antiphase
