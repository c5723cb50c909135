#pragma once

#include <deque>
#include <string>
#include <vector>

#include "antiphase/core/error.hpp"
#include "antiphase/losses/loss_type.hpp"
#include "antiphase/models/model_type.hpp"
#include "antiphase/optim/optimizer_type.hpp"
#include "antiphase/optim/schedule_type.hpp"
#include "antiphase/plant/stage.hpp"

/// Every component by name. It drives `list`, `--help`, the option checks and the contract tests.
namespace antiphase::registry {

/// A preset of model, loss and optimizer.
struct Algorithm {
  ComponentInfo info;
  std::string model, loss, optimizer;
  std::vector<std::string> aliases = {};
  /// Whether an experiment that names its optimizer, or its model, and no algorithm gets this one.
  bool comes_with_optimizer = false, comes_with_model = false;
};

/// Each adds an entry, which experiments can name from then on. Entries are never moved or removed.
/// A name that is taken throws `InputError`. Do not add while another thread uses the library.
void add_model(ModelType type);
void add_loss(LossType type);
void add_regularizer(LossType type);
void add_optimizer(OptimizerType type);
void add_effect(EffectType type);
void add_algorithm(Algorithm preset);

const std::deque<ModelType>& models();
/// Each also has the options that all losses share.
const std::deque<LossType>& losses();
const std::deque<LossType>& regularizers();
const std::deque<OptimizerType>& optimizers();
const std::deque<EffectType>& effects();
const std::deque<Algorithm>& algorithms();

const Algorithm& find_algorithm(const std::string& name);

/// Refuses `name`, and suggests the nearest of `names`.
[[noreturn]] void refuse_unknown(std::string_view kind, const std::string& name,
                                 const std::vector<std::string>& names);

/// The entry that "name:key=value,..." names, with its options. `kind` is for the refusal.
template <class Types, class Type = typename Types::value_type>
Component<Type> find(const Types& types, std::string_view kind, const std::string& spec) {
  const std::string name = component_name(spec);
  std::vector<std::string> names;
  for (const Type& type : types) {
    if (type.info.name == name) return {&type, Options(type.info, spec)};
    names.push_back(type.info.name);
  }
  refuse_unknown(kind, name, names);
}

/// The entries that a list such as "effort:weight=0.1+smooth" names. "none" is an empty list.
template <class Types, class Type = typename Types::value_type>
std::vector<Component<Type>> find_all(const Types& types, std::string_view kind,
                                      const std::string& list) {
  std::vector<Component<Type>> found;
  for (const std::string& spec : component_specs(list)) found.push_back(find(types, kind, spec));
  return found;
}

/// Such a list with every option spelled out.
template <class Types>
std::string spelled_out(const Types& types, std::string_view kind, const std::string& list) {
  std::string spelled;
  for (const auto& component : find_all(types, kind, list))
    spelled += (spelled.empty() ? "" : "+") + component.options.spec();
  return spelled.empty() ? list : spelled;
}

}  // namespace antiphase::registry
