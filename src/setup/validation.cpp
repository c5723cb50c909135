#include "setup/validation.hpp"

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase {

std::string job_named(std::string_view name) { return one_of("job", name, {"anc", "cancel"}); }

void require_suitable(const Setting& setting, const std::string& job) {
  if (!setting.suits(job))
    refuse("--{} is a setting of {}, not of {}. Leave it out.", setting.name, setting.job, job);
}

Experiment validate(const Experiment& experiment) {
  Experiment checked = experiment;
  checked.job = job_named(experiment.job);
  for (const Setting& setting : settings()) {
    const std::string value = setting.get(experiment);
    if (value.empty()) continue;
    require_suitable(setting, checked.job);
    setting.set(checked, value);
  }
  return checked;
}

}  // namespace antiphase
