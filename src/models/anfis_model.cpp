#include <numeric>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "models/anfis_controller.hpp"

namespace antiphase {
namespace {

using Layout = AnfisController::Layout;

std::vector<Index> membership_counts(const Options& options, Index inputs, Index usual) {
  std::vector<Index> counts =
      options.is_auto("memberships") ? std::vector{usual} : options.integers("memberships", 1, 64);
  if (counts.size() == 1) counts.resize(inputs, counts[0]);
  if (std::ssize(counts) != inputs) {
    refuse(
        "anfis:memberships lists {} counts, but there are {} inputs: one for each lag of each "
        "channel.",
        counts.size(), inputs);
  }
  const double rules =
      std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies<double>());
  if (rules > limits::kRules || inputs > limits::kChannels) {
    refuse(
        "ANFIS would have {} inputs and {:g} rules, past the limits of {} and {}. Use fewer lags "
        "or memberships, or layout=before.",
        inputs, rules, limits::kChannels, limits::kRules);
  }
  return counts;
}

AnfisController::Settings read_settings(const Options& options, const ModelSizes& sizes) {
  const std::map<std::string, Layout> layouts{{"parallel", Layout::kParallel},
                                              {"before", Layout::kBefore},
                                              {"after", Layout::kAfter},
                                              {"pure", Layout::kPure}};
  AnfisController::Settings settings;
  settings.layout = layouts.at(options.choice("layout", {"parallel", "before", "after", "pure"}));
  const bool cascaded = settings.cascaded();
  if (!options.is_auto("lags")) {
    settings.lags = options.integers("lags", 0, limits::kTaps);
  } else if (cascaded) {
    settings.lags = {0};
  }
  AnfisShape& shape = settings.shape;
  shape.runs = sizes.runs;
  if (cascaded)
    shape.systems = settings.layout == Layout::kBefore ? sizes.references : sizes.sources;
  shape.outputs = cascaded ? 1 : sizes.sources;
  shape.counts = membership_counts(
      options, std::ssize(settings.lags) * (cascaded ? 1 : sizes.references), cascaded ? 5 : 3);
  if (options.choice("shape", {"bell", "gaussian"}) == "gaussian")
    shape.membership = MembershipShape::kGaussian;
  if (!options.is_auto("premise-step")) settings.premise_step = options.number("premise-step");
  settings.hybrid = {.kappa = options.number("kappa"), .ridge = options.positive("ridge")};
  return settings;
}

Index count_anfis_parameters(const Options& options, const ModelSizes& sizes) {
  const AnfisController::Settings settings = read_settings(options, sizes);
  const AnfisShape& shape = settings.shape;
  const Index premises = 3 * std::reduce(shape.counts.begin(), shape.counts.end());
  return shape.systems * (premises + shape.rules() * (shape.inputs() + 1) * shape.outputs) +
         (settings.layout == Layout::kPure ? 0 : sizes.linear_weights());
}

}  // namespace

ModelType anfis_model() {
  return {
      .info = {"anfis",
               "A neuro-fuzzy system on a few lags, with an FIR filter over all taps.",
               {{"layout", "parallel",
                 "parallel with the FIR filter, before it, after it, or pure"},
                {"lags", "auto", "what the premises look at: 0/1, or 0 before and after"},
                {"memberships", "auto",
                 "for all inputs, or for each as in 2/3: 3, or 5 before and after"},
                {"shape", "bell", "bell or gaussian"},
                {"premise-step", "auto",
                 "the premises' own rate: 0.001 with rls, else scaled from --step"},
                {"kappa", "0.01", "with --epochs: the first step length of the premises"},
                {"ridge", "1e-6", "with --epochs: the ridge of the consequents' least squares"}}},
      .make = [](const Options& options,
                 const ModelContext& context) -> std::shared_ptr<Controller> {
        return std::make_shared<AnfisController>(read_settings(options, context), context);
      },
      .parameters = count_anfis_parameters,
      // Jang's hybrid rule is a regression in the data's own units, with a constant in every rule.
      .epochs_fit_offsets = true};
}

}  // namespace antiphase
