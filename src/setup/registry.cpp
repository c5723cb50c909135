#include "antiphase/experiment/registry.hpp"

#include <algorithm>

namespace antiphase {
namespace {

struct Catalogue {
  std::vector<ModelType> models;
  std::vector<LossType> losses, regularizers;
  std::vector<OptimizerType> optimizers;
  std::vector<EffectType> effects;
};

}  // namespace

#define COMPONENT(list, describe) decltype(Catalogue::list)::value_type describe();
#include "components.inc"
#undef COMPONENT

namespace registry {
namespace {

const Catalogue& catalogue() {
  static const Catalogue all = [] {
    Catalogue lists;
#define COMPONENT(list, describe) lists.list.push_back(describe());
#include "components.inc"
#undef COMPONENT
    for (LossType& loss : lists.losses) {
      loss.info.options.push_back(
          {"normalize", "false", "divide each microphone's term by ε + Σ‖x′‖²"});
    }
    return lists;
  }();
  return all;
}

}  // namespace

const std::vector<ModelType>& models() { return catalogue().models; }
const std::vector<LossType>& losses() { return catalogue().losses; }
const std::vector<LossType>& regularizers() { return catalogue().regularizers; }
const std::vector<OptimizerType>& optimizers() { return catalogue().optimizers; }
const std::vector<EffectType>& effects() { return catalogue().effects; }

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> presets{
      {{"lms", "LMS; through a secondary path, McFxLMS.", {}},
       "fir",
       "squared",
       "sgd",
       {"fxlms", "mcfxlms"}},
      {{"nlms", "Normalised LMS; through a secondary path, McFxNLMS.", {}},
       "fir",
       "squared:normalize=true",
       "sgd",
       {"fxnlms", "mcfxnlms"}},
      {{"vss-lms", "LMS with Kwong and Johnston's variable step.", {}}, "fir", "squared", "vss"},
      {{"gass-lms", "LMS with a gradient-adaptive step.", {}}, "fir", "squared", "gass"},
      {{"rls", "Recursive least squares.", {}}, "fir", "squared", "rls"},
      {{"newton", "A second-order method that reaches the Wiener bound within a second.", {}},
       "fir",
       "squared",
       "newton"},
      {{"anfis", "A neuro-fuzzy filter, for a path that is not linear.", {}},
       "anfis",
       "squared",
       "rls"},
      {{"kalman", "An echo canceller for speech, which withstands double talk.", {}},
       "subband",
       "squared",
       "kalman"}};
  return presets;
}

const Algorithm& find_algorithm(const std::string& name) {
  std::vector<std::string> names;
  for (const Algorithm& preset : algorithms()) {
    if (preset.info.name == lower(name) || std::ranges::count(preset.aliases, lower(name)) > 0)
      return preset;
    names.push_back(preset.info.name);
  }
  if (name.find(':') != std::string::npos) {
    refuse("An algorithm takes no options. Give those of '{}' to --model, --loss or --optimizer.",
           name);
  }
  refuse("There is no algorithm '{}'. {}", name, suggest(name, names));
}

}  // namespace registry
}  // namespace antiphase
