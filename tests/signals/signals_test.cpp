#include <cmath>
#include <numeric>

#include "dsp/spectrum.hpp"
#include "signals/noise.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

Source noise_source(const NoiseType& type, Index seed = 1) {
  return synthetic_noise(
      type,
      Options(type.info, type.info.name == "impulsive" ? "impulsive:alpha=2" : type.info.name),
      16000, 160000, seed);
}

TEST(Noise, HasItsLevelAndDependsOnlyOnSeedAndTrial) {
  for (const NoiseType& type : noise_types()) {
    SCOPED_TRACE(type.info.name);
    const Source source = noise_source(type);
    const Signal whole = source.open(3)(source.frames);
    EXPECT_NEAR(std::sqrt(energy(whole.values) / 160000), 0.2, 0.03);
    const Stream stream = source.open(3);
    Signal pieces = stream(777);
    pieces.append(stream(2000));
    EXPECT_LT(relative_error(pieces.values, whole.slice(0, 2777).values), 1e-12);
    EXPECT_GT(relative_error(source.open(4)(2777).values, pieces.values), 0.1);
    EXPECT_GT(relative_error(noise_source(type, 2).open(3)(2777).values, pieces.values), 0.1);
    EXPECT_THAT(source.name, HasSubstr("synthetic"));
  }
}

TEST(Noise, ABandHoldsItsEnergyWhereItSays) {
  const NoiseType& band = *std::ranges::find(noise_types(), "band",
                                             [](const NoiseType& type) { return type.info.name; });
  const Signal signal =
      synthetic_noise(band, Options(band.info, "band:low=1000,high=2000"), 16000, 50000, 1)
          .open(0)(50000);
  PowerSpectrum spectrum(1, 512);
  spectrum.add(signal);
  const std::vector<double> bins = spectrum.finish();
  EXPECT_NEAR(std::accumulate(bins.begin(), bins.end(), 0.0) / energy(signal.values), 1, 1e-12);
  EXPECT_GT(std::accumulate(&bins[62], &bins[130], 0.0) / energy(signal.values), 0.999);
}

TEST(Survey, FindsTheMeanNormaliser) {
  Random random(31);
  const Problem problem = random_problem(random, {2, 3, 4, 10, 50, 20000}, true);
  const FirMatrix each_path = [&] {
    FirMatrix paths = problem.estimate;
    paths.outputs *= std::exchange(paths.inputs, 1);
    return paths;
  }();
  double filtered = 0;
  for (const Index j : {0, 1})
    filtered +=
        energy(textbook_convolve(each_path, problem.reference.select(std::vector{j})).values);
  EXPECT_NEAR(setup_of(problem).filter.levels.normalizer / (10 * filtered / 20000 / 4), 1, 0.01);
}

TEST(Divergence, IsFoundAtItsFrameAtAnyLevel) {
  for (const double level : {1e-9, 1.0, 1e9}) {
    Signal disturbance(100, 1);
    std::ranges::fill(disturbance.values, level);
    for (const double burst : {40 * level, std::nan("")}) {
      Signal error = disturbance;
      error(20, 0) = 20 * level;
      error(60, 0) = burst;
      DivergenceWatch watch{level * level, level * level};
      EXPECT_EQ(watch.sound_frames(disturbance, error), 60);
    }
  }
}

}  // namespace
}  // namespace antiphase::test
