#pragma once

#include "antiphase/experiment/experiment.hpp"

/// How the shared settings, and those of each job, are declared.
namespace antiphase {

using Field = decltype(Setting::field);

/// `rest` holds any range, choices and the like.
Setting setting(const char* name, Field field, const char* help, Setting rest = {});

inline Setting file_setting(const char* name, Field field, const char* help, Setting rest = {}) {
  rest.is_file = true;
  return setting(name, field, help, std::move(rest));
}

inline Setting switch_setting(const char* name, Field field, const char* help) {
  return setting(name, field, help, {.choices = {"false", "true"}});
}

/// Appends settings that share a heading of `--help` and the stage that they affect.
void add_settings(std::vector<Setting>& all, const char* group, Affects affects,
                  std::vector<Setting> more);

}  // namespace antiphase
