#include "antiphase/experiment/registry.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace antiphase {
namespace {

struct Catalogue {
  Catalogue();

  std::deque<ModelType> models;
  std::deque<LossType> losses, regularizers;
  std::deque<OptimizerType> optimizers;
  std::deque<EffectType> effects;
  std::deque<registry::Algorithm> algorithms;
};

Catalogue& catalogue() {
  static Catalogue all;
  return all;
}

void add_shared_options(LossType& loss) {
  loss.info.options.push_back(
      {"normalize", "false", "divide each microphone's term by ε + Σ‖x′‖²"});
}

// One letter would read as a variable of a typed loss, and other signs part names from options.
void require_usable(const char* kind, const std::string& name) {
  if (name.size() < 2 || name == "none" ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos)
    refuse(
        "A new {} cannot be named '{}'. Use two or more lower-case letters, digits, - and _, other "
        "than 'none'.",
        kind, name);
}

[[noreturn]] void refuse_taken(const char* kind, const std::string& name) {
  refuse("The {} '{}' is already registered. Give the new one another name.", kind, name);
}

template <class Type>
void add_entry(std::deque<Type>& types, const char* kind, Type type) {
  const std::string& name = type.info.name;
  require_usable(kind, name);
  if (std::ranges::any_of(types, [&](const Type& other) { return other.info.name == name; }))
    refuse_taken(kind, name);
  if (!type.make) refuse("The {} '{}' has no function that makes it. Set its `make`.", kind, name);
  types.push_back(std::move(type));
}

const registry::Algorithm* algorithm_named(const std::string& name) {
  for (const registry::Algorithm& preset : catalogue().algorithms) {
    if (preset.info.name == name || std::ranges::count(preset.aliases, name) > 0) return &preset;
  }
  return nullptr;
}

}  // namespace

#define COMPONENT(list, describe) decltype(Catalogue::list)::value_type describe();
#include "components.inc"
#undef COMPONENT

Catalogue::Catalogue() {
#define COMPONENT(list, describe) list.push_back(describe());
#include "components.inc"
#undef COMPONENT
  std::ranges::for_each(losses, add_shared_options);
  const auto preset = [&](const char* name, const char* model, const char* loss,
                          const char* optimizer, const char* help) -> registry::Algorithm& {
    return algorithms.emplace_back(registry::Algorithm{{name, help, {}}, model, loss, optimizer});
  };
  preset("lms", "fir", "squared", "sgd", "LMS; through a secondary path, McFxLMS.").aliases = {
      "fxlms", "mcfxlms"};
  preset("nlms", "fir", "squared:normalize=true", "sgd",
         "Normalised LMS; through a secondary path, McFxNLMS.")
      .aliases = {"fxnlms", "mcfxnlms"};
  preset("vss-lms", "fir", "squared", "vss", "LMS with Kwong and Johnston's variable step.")
      .comes_with_optimizer = true;
  preset("gass-lms", "fir", "squared", "gass", "LMS with a gradient-adaptive step.")
      .comes_with_optimizer = true;
  preset("rls", "fir", "squared", "rls", "Recursive least squares.").comes_with_optimizer = true;
  preset("newton", "fir", "squared", "newton",
         "A second-order method that reaches the Wiener bound within a second.")
      .comes_with_optimizer = true;
  preset("anfis", "anfis", "squared", "rls", "A neuro-fuzzy filter, for a path that is not linear.")
      .comes_with_model = true;
  auto& kalman = preset("kalman", "subband", "squared", "kalman",
                        "An echo canceller for speech, which withstands double talk.");
  kalman.comes_with_optimizer = kalman.comes_with_model = true;
}

namespace registry {

const std::deque<ModelType>& models() { return catalogue().models; }
const std::deque<LossType>& losses() { return catalogue().losses; }
const std::deque<LossType>& regularizers() { return catalogue().regularizers; }
const std::deque<OptimizerType>& optimizers() { return catalogue().optimizers; }
const std::deque<EffectType>& effects() { return catalogue().effects; }
const std::deque<Algorithm>& algorithms() { return catalogue().algorithms; }

void add_model(ModelType type) { add_entry(catalogue().models, "model", std::move(type)); }
void add_effect(EffectType type) { add_entry(catalogue().effects, "effect", std::move(type)); }

void add_loss(LossType type) {
  add_shared_options(type);
  add_entry(catalogue().losses, "loss", std::move(type));
}

void add_regularizer(LossType type) {
  add_entry(catalogue().regularizers, "regularizer", std::move(type));
}

void add_optimizer(OptimizerType type) {
  add_entry(catalogue().optimizers, "optimizer", std::move(type));
}

void add_algorithm(Algorithm preset) {
  std::vector<std::string> names = preset.aliases;
  names.push_back(preset.info.name);
  for (const std::string& name : names) {
    require_usable("algorithm", name);
    if (algorithm_named(name) != nullptr) refuse_taken("algorithm", name);
  }
  // Its parts must be registered first.
  find(models(), "model", preset.model);
  find(losses(), "loss", preset.loss);
  find(optimizers(), "optimizer", preset.optimizer);
  catalogue().algorithms.push_back(std::move(preset));
}

void refuse_unknown(std::string_view kind, const std::string& name,
                    const std::vector<std::string>& names) {
  refuse("There is no {} '{}'. {}", kind, name, suggest(name, names));
}

const Algorithm& find_algorithm(const std::string& name) {
  if (const Algorithm* preset = algorithm_named(lower(name))) return *preset;
  if (name.find(':') != std::string::npos)
    refuse("An algorithm takes no options. Give those of '{}' to --model, --loss or --optimizer.",
           name);
  return *find(algorithms(), "algorithm", name).type;
}

}  // namespace registry
}  // namespace antiphase
