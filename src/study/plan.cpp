#include "study/plan.hpp"

#include <algorithm>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "setup/job.hpp"

namespace antiphase {
namespace {

// `newer` wins over the same settings in `older`, and over those that it replaces.
Assignments layered(Assignments older, const Assignments& newer) {
  for (const Assignment& assignment : newer) {
    std::erase_if(older, [&](const Assignment& old) {
      return old.setting == assignment.setting ||
             std::ranges::count(assignment.setting->replaces, old.setting->name) > 0;
    });
  }
  older.insert(older.end(), newer.begin(), newer.end());
  return older;
}

// A number needs its setting's name beside it; "adam" does not.
std::string with_label(const std::string& name, const Setting& setting, const std::string& value) {
  const std::string prefix = setting.label.value_or(
      setting.is_text() && setting.choices.empty() ? "" : setting.name + "=");
  return name + (name.empty() ? "" : ", ") + prefix + value;
}

std::vector<NamedExperiment> combinations(const NamedExperiment& base,
                                          const Assignments& assignments, Index room) {
  std::vector<NamedExperiment> cases{base};
  for (const auto& [setting, values] : assignments) {
    require_suitable(*setting, base.experiment.job);
    if (std::ssize(cases) * std::ssize(values) > room) {
      refuse("The sweep has more than {} cases. Split it, or list fewer values.", limits::kCases);
    }
    std::vector<NamedExperiment> longer;
    for (const NamedExperiment& partial : cases) {
      for (const std::string& value : values) {
        NamedExperiment& next = longer.emplace_back(partial);
        setting->set(next.experiment, value);
        if (values.size() > 1) next.name = with_label(next.name, *setting, value);
      }
    }
    cases = std::move(longer);
  }
  return cases;
}

}  // namespace

void Plan::override_with(const Assignments& flags) {
  settings = layered(settings, flags);
  for (Variant& variant : variants) variant.settings = layered(variant.settings, flags);
}

std::vector<NamedExperiment> Plan::expand() const {
  std::vector<NamedExperiment> cases;
  for (const Variant& variant : variants.empty() ? std::vector<Variant>(1) : variants) {
    NamedExperiment base{variant.name, {}};
    base.experiment.job = filter_job(job).name;
    const auto more =
        combinations(base, layered(settings, variant.settings), limits::kCases - std::ssize(cases));
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

std::vector<NamedExperiment> sweep(const Experiment& base, const std::vector<Sweep>& sweeps) {
  Assignments assignments;
  for (const auto& [name, values] : sweeps) {
    if (values.empty()) refuse("The list for '{}' is empty. Give it a value.", name);
    assignments.push_back({&find_setting(name), values});
  }
  NamedExperiment first{"", base};
  first.experiment.job = filter_job(base.job).name;
  return combinations(first, assignments, limits::kCases);
}

}  // namespace antiphase
