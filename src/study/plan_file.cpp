#include "study/plan_file.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>
#include <algorithm>
#include <array>
#include <sstream>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"
#include "setup/job.hpp"

namespace antiphase {
namespace {

constexpr Index kPlanFormat = 2;

// What runs of format 1 did without saying so, where the default has changed since.
Assignments format_1_behaviour() {
  return {{&find_setting("offsets"), {"keep"}},
          {&find_setting("length"), {"shortest"}},
          {&find_setting("header-rate"), {"ignore"}},
          {&find_setting("ringing"), {"cut"}},
          {&find_setting("same-estimate"), {"true"}}};
}

bool sets(const Assignments& assignments, const Setting* setting) {
  return std::ranges::count(assignments, setting, &Assignment::setting) > 0;
}

// A run spells out all of these when it saves its settings, which no one does by hand.
bool was_saved_by_a_run(const Plan& plan) {
  return std::ranges::all_of(
      std::array{"rate", "algorithm", "model", "loss", "optimizer", "taps", "block", "engine",
                 "device", "precision", "seed", "trials"},
      [&](const char* name) {
        const Setting* setting = &find_setting(name);
        return sets(plan.settings, setting) ||
               (!plan.variants.empty() && sets(plan.variants[0].settings, setting));
      });
}

void migrate_format_1(Plan& plan) {
  for (const Assignment& old : format_1_behaviour()) {
    if (old.setting->suits(plan.job) && !sets(plan.settings, old.setting))
      plan.settings.push_back(old);
  }
}

// TOML text is Unicode, but a file's name is any bytes. A name that is not UTF-8 is therefore saved
// as { bytes = [47, 233, ...] }.
const toml::array* bytes_in(const toml::node& node) {
  const toml::table* table = node.as_table();
  return table != nullptr && table->size() == 1 ? table->get_as<toml::array>("bytes") : nullptr;
}

std::string scalar_text(const toml::node& node) {
  if (const toml::array* bytes = bytes_in(node)) {
    std::string text;
    for (const toml::node& byte : *bytes)
      text +=
          static_cast<char>(integer_in_range("A byte", std::to_string(byte.value_or(0)), 1, 255));
    return text;
  }
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  refuse("A value must be text, a number, true, false, or a list of those.");
}

class PlanReader {
 public:
  explicit PlanReader(io::Path file) : file_(std::move(file)) {}

  Plan read(const std::string& text) {
    try {
      return read_top(toml::parse(text));
    } catch (const toml::parse_error& error) {
      refuse("{}, line {}: {}.", file_.string(), error.source().begin.line, error.description());
    } catch (const InputError& error) {
      refuse("{}, line {}: {}", file_.string(), line_, error.what());
    }
  }

 private:
  // Calls `visit` in the order of the file, which a TOML table does not keep.
  template <class Visit>
  void for_each(const toml::table& table, const Visit& visit) {
    std::vector<std::pair<std::string, const toml::node*>> entries;
    for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
    std::ranges::sort(entries, {}, [](const auto& entry) {
      return std::pair(entry.second->source().begin.line, entry.second->source().begin.column);
    });
    for (const auto& [key, node] : entries) {
      line_ = node->source().begin.line;
      visit(key, *node);
    }
  }

  Plan read_top(const toml::table& table) {
    Plan plan;
    Index format = kPlanFormat;
    for_each(table, [&](const std::string& key, const toml::node& node) {
      if (key == "format") {
        format = integer_in_range("format", scalar_text(node), 1, 1'000'000);
        if (format > kPlanFormat) {
          refuse("A newer Antiphase wrote this file. Upgrade to read it.");
        }
      } else if (key == "job") {
        plan.job = filter_job(scalar_text(node)).name;
      } else if (key == "variant" && node.is_array_of_tables()) {
        for (const toml::node& item : *node.as_array()) {
          plan.variants.push_back(read_variant(*item.as_table(), plan.variants.size() + 1));
        }
      } else if ((node.is_table() && bytes_in(node) == nullptr) || node.is_array_of_tables()) {
        refuse("'{}' is a table. Settings stand at the top, or under [[variant]].", key);
      } else {
        assign(plan.settings, key, node);
      }
    });
    if (format == 1 && was_saved_by_a_run(plan)) migrate_format_1(plan);
    return plan;
  }

  Variant read_variant(const toml::table& table, size_t number) {
    Variant variant{fmt::format("variant {}", number), {}};
    for_each(table, [&](const std::string& key, const toml::node& node) {
      if (key == "name") {
        variant.name = scalar_text(node);
      } else {
        assign(variant.settings, key, node);
      }
    });
    return variant;
  }

  void assign(Assignments& assignments, const std::string& key, const toml::node& node) const {
    Assignment assignment{&find_setting(key), {}};
    if (sets(assignments, assignment.setting)) {
      refuse("'{}' sets {} a second time. Keep one of the two.", key, assignment.setting->name);
    }
    if (const auto* list = node.as_array()) {
      for (const toml::node& item : *list) assignment.values.push_back(scalar_text(item));
      if (list->empty()) refuse("The list for '{}' is empty. Give it a value.", key);
    } else {
      assignment.values = {scalar_text(node)};
    }
    for (std::string& value : assignment.values) {
      Experiment checked;
      assignment.setting->set(checked, value);
      if (assignment.setting->names_file(value)) value = (file_.parent_path() / value).string();
    }
    assignments.push_back(std::move(assignment));
  }

  io::Path file_;
  Index line_ = 1;
};

// The TOML parser checks the encoding, even of a comment.
bool is_utf8(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < 128; }, 'x');
  try {
    return toml::parse("#" + text).empty();
  } catch (const toml::parse_error&) {
    return false;
  }
}

std::string toml_string(const std::string& text) {
  if (!is_utf8(text)) {
    const std::vector<unsigned char> bytes(text.begin(), text.end());
    return fmt::format("{{ bytes = [{}] }}", fmt::join(bytes, ", "));
  }
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string toml_line(const Setting& setting, const Experiment& experiment) {
  std::string value = setting.get(experiment);
  if (value.empty()) return {};
  if (setting.names_file(value)) value = std::filesystem::absolute(value).string();
  return fmt::format("{} = {}\n", setting.name,
                     setting.is_text() && !setting.is_switch() ? toml_string(value) : value);
}

}  // namespace

Plan parse_plan(const io::Path& file, const std::string& text) {
  return PlanReader(file).read(text);
}

bool is_format_1(const std::string& text) { return text.starts_with("format = 1\n"); }

// A stopped run of format 1 was asked for with flags, or with a saved file that is migrated now.
bool same_request(const std::string& stored, const std::string& asked) {
  if (!is_format_1(stored)) return stored == asked;
  std::string as_before = asked.substr(asked.find('\n'));
  for (const auto& [setting, values] : format_1_behaviour()) {
    Experiment migrated;
    setting->set(migrated, values[0]);
    const std::string line = toml_line(*setting, migrated);
    if (const size_t at = as_before.find('\n' + line); at != std::string::npos)
      as_before.erase(at, line.size());
  }
  return as_before == stored.substr(stored.find('\n'));
}

std::vector<const Setting*> varying_settings(const std::vector<NamedExperiment>& cases) {
  std::vector<const Setting*> varying;
  for (const Setting& setting : settings()) {
    const std::string first = setting.get(cases.at(0).experiment);
    if (std::ranges::any_of(
            cases, [&](const auto& other) { return setting.get(other.experiment) != first; })) {
      varying.push_back(&setting);
    }
  }
  return varying;
}

std::string format_plan(const std::vector<NamedExperiment>& cases) {
  std::vector<const Setting*> own = varying_settings(cases);
  // A variant's setting cancels the shared ones that it replaces, so those go with it.
  for (const Setting* setting : std::vector(own)) {
    for (const std::string& name : setting->replaces) own.push_back(&find_setting(name));
  }
  const auto lines = [&](const Experiment& experiment, bool shared) {
    std::string text;
    for (const Setting& setting : settings()) {
      if (shared == (std::ranges::count(own, &setting) == 0))
        text += toml_line(setting, experiment);
    }
    return text;
  };
  const Experiment& first = cases.at(0).experiment;
  std::string text = fmt::format("format = {}\njob = {}\n{}", kPlanFormat, toml_string(first.job),
                                 lines(first, true));
  for (size_t i = 0; cases.size() > 1 && i < cases.size(); ++i) {
    text += fmt::format("\n[[variant]]\nname = {}\n{}", toml_string(cases[i].name),
                        lines(cases[i].experiment, false));
  }
  return text;
}

}  // namespace antiphase
