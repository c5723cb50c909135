#include <numbers>

#include "antiphase/experiment/study.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

// With frozen weights, e = d − S∗f(w∗x) for the effects f.
TEST(PlantEffects, ActOnTheOutputsInOrderBeforeTheSecondaryPaths) {
  Random random(77);
  const Signal reference = random_signal(random, 300, 2),
               disturbance = random_signal(random, 300, 4);
  const FirMatrix weights = random_filters(random, 3, 2, 9),
                  paths = random_filters(random, 4, 3, 12);
  const auto erf_loudspeaker = [](double y) {
    return 0.396 * std::erf(y * std::sqrt(std::numbers::pi) / (2 * 0.396));
  };
  const std::map<std::string, std::function<double(double)>> effects{
      {"erf:level=0.396", erf_loudspeaker}, {"tanh:level=0.5+erf:level=0.396", [&](double y) {
                                               return erf_loudspeaker(0.5 * std::tanh(y / 0.5));
                                             }}};

  for (const auto& [name, effect] : effects) {
    Signal emitted = textbook_convolve(weights, reference);
    std::ranges::transform(emitted.values, emitted.values.begin(), effect);
    Signal expected = textbook_convolve(paths, emitted);
    std::ranges::transform(disturbance.values, expected.values, expected.values.begin(),
                           std::minus());

    Experiment experiment;
    experiment.reference = experiment.add_array("x", {reference.array(), 1000});
    experiment.disturbance = experiment.add_array("d", {disturbance.array(), 1000});
    experiment.secondary = experiment.add_array("S", {paths.array(), 1000});
    experiment.weights = experiment.add_array("w", {weights.array(), 1000});
    experiment.freeze = "true";
    experiment.offsets = "keep";
    experiment.precision = "float64";
    experiment.effect = name;
    for (const char* engine : {"kernel", "autograd"}) {
      experiment.engine = engine;
      EXPECT_LT(
          relative_error(run(experiment, {.keep_errors = true}).errors.values, expected.values),
          1e-12)
          << name << " on " << engine;
    }
  }
}

}  // namespace
}  // namespace antiphase::test
