#pragma once

#include <string>
#include <vector>

#include "adapt/filter_spec.hpp"
#include "antiphase/core/error.hpp"
#include "antiphase/plant/stage.hpp"
#include "core/text.hpp"

/// Every component by name. It drives `list`, `--help`, the option checks and the contract tests.
namespace antiphase::registry {

/// A preset of model, loss and optimizer.
struct Algorithm {
  ComponentInfo info;
  std::string model, loss, optimizer;
  std::vector<std::string> aliases = {};
};

const std::vector<ModelType>& models();
/// Each also has the options that all losses share.
const std::vector<LossType>& losses();
const std::vector<LossType>& regularizers();
const std::vector<OptimizerType>& optimizers();
const std::vector<EffectType>& effects();
const std::vector<Algorithm>& algorithms();

const Algorithm& find_algorithm(const std::string& name);

/// The entry that "name:key=value,..." names, with its options. `kind` is for the refusal.
template <class Type>
Component<Type> find(const std::vector<Type>& types, std::string_view kind,
                     const std::string& spec) {
  const std::string name = component_name(spec);
  std::vector<std::string> names;
  for (const Type& type : types) {
    if (type.info.name == name) return {&type, Options(type.info, spec)};
    names.push_back(type.info.name);
  }
  refuse("There is no {} '{}'. {}", kind, name, suggest(name, names));
}

/// The entries that a list such as "effort:weight=0.1+smooth" names. "none" is an empty list.
template <class Type>
std::vector<Component<Type>> find_all(const std::vector<Type>& types, std::string_view kind,
                                      const std::string& list) {
  std::vector<Component<Type>> found;
  for (const std::string& spec : component_specs(list)) found.push_back(find(types, kind, spec));
  return found;
}

/// Such a list with every option spelled out.
template <class Type>
std::string spec_of(const std::vector<Component<Type>>& components) {
  std::string list;
  for (const auto& component : components)
    list += (list.empty() ? "" : "+") + component.options.spec();
  return list;
}

}  // namespace antiphase::registry
