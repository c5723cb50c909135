#include <fmt/ranges.h>

#include "antiphase/experiment/registry.hpp"
#include "commands.hpp"
#include "report/table.hpp"
#include "signals/noise.hpp"
#include "signals/synthetic_echo.hpp"

namespace antiphase::cli {
namespace {

struct Section {
  std::string title;
  std::vector<ComponentInfo> entries;
};

Section section(const std::string& title, const auto& types) {
  Section result{title, {}};
  for (const auto& type : types) result.entries.push_back(type.info);
  return result;
}

std::vector<Section> sections() {
  Section algorithms{"Algorithms (--algorithm)", {}};
  for (const registry::Algorithm& preset : registry::algorithms()) {
    ComponentInfo& info = algorithms.entries.emplace_back(preset.info);
    info.help += fmt::format(" [{}, {}, {}]", preset.model, preset.loss, preset.optimizer);
    if (!preset.aliases.empty())
      info.help += fmt::format(" Also {}.", fmt::join(preset.aliases, ", "));
  }
  return {algorithms,
          section("Models (--model)", registry::models()),
          section("Losses (--loss)", registry::losses()),
          section("Regularizers (--regularizer)", registry::regularizers()),
          section("Optimizers (--optimizer)", registry::optimizers()),
          section("Schedules (--schedule)", schedule_types()),
          section("Plant effects (--effect)", registry::effects()),
          section("Noises (--noise)", noise_types()),
          section("Echoes (--echo)", echo_types())};
}

}  // namespace

std::string component_list() {
  std::string text;
  for (const Section& section : sections()) {
    report::Table table{section.title, {}, {}, 2};
    for (const ComponentInfo& info : section.entries) {
      table.rows.push_back({info.name, info.help});
      for (const OptionInfo& option : info.options) {
        table.rows.push_back(
            {fmt::format("  {}={}", option.name, option.default_value), "  " + option.help});
      }
    }
    text += table.text() + "\n";
  }
  return text +
         "Options follow the name, as in --optimizer adam:beta1=0.8,eps=1e-10.\nExperiments for "
         "'antiphase run': " +
         shipped_experiments() + "\n";
}

std::string component_names() {
  std::string text;
  for (const Section& section : sections()) {
    std::vector<std::string> names;
    names.reserve(section.entries.size());
    for (const ComponentInfo& info : section.entries) names.push_back(info.name);
    text += fmt::format("{}: {}\n", section.title, fmt::join(names, ", "));
  }
  return text + "'antiphase list' gives their options.";
}

}  // namespace antiphase::cli
