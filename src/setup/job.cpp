#include "setup/job.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "setup/settings.hpp"

namespace antiphase {
namespace {

void require_whole(const std::string& name, const Array& array) {
  if (io::checked_size(name, array.shape) != std::ssize(array.values))
    refuse("{} has the shape {}, but {}. Make the two agree.", name, fmt::join(array.shape, "x"),
           counted(std::ssize(array.values), "value"));
}

void require_valid(const std::string& name, const InputArray* input) {
  if (input == nullptr) refuse("The array {} is null. Give it with add_array.", name);
  if (input->model.empty()) require_whole(name, input->array);
  for (const auto& [part, array] : input->model)
    require_whole(fmt::format("{} of {}", part, name), array);
  number_in_range("The rate of " + name, fmt::format("{}", input->rate), 0, limits::kRate);
  number_in_range("The uncertainty of " + name, fmt::format("{}", input->uncertainty.value_or(0)),
                  0, 1000);
}

}  // namespace

#define JOB(give) const Job& give();
#include "jobs.inc"
#undef JOB

const std::vector<const Job*>& jobs() {
  static const std::vector<const Job*> all{
#define JOB(give) &give(),
#include "jobs.inc"
#undef JOB
  };
  return all;
}

const FilterJob* Job::as_filter_job() const { return dynamic_cast<const FilterJob*>(this); }

const FilterJob& filter_job(std::string_view name) {
  std::vector<std::string> names;
  for (const Job* job : jobs()) {
    if (job->as_filter_job() != nullptr) names.push_back(job->name);
  }
  return *(*std::ranges::find(jobs(), one_of("job", name, names), &Job::name))->as_filter_job();
}

void require_suitable(const Setting& setting, const std::string& job) {
  if (!setting.suits(job))
    refuse("--{} is a setting of {}, not of {}. Leave it out.", setting.name, setting.job, job);
}

Experiment validate(const Experiment& experiment, const Job& job) {
  Experiment request;
  request.job = job.name;
  for (const Setting& setting : job.as_filter_job() != nullptr ? settings() : job.settings) {
    const std::string given = setting.get(experiment);
    if (!given.empty()) require_suitable(setting, job.name);
    const std::string& value = given.empty() ? setting.default_value : given;
    if (value.empty() || !setting.suits(job.name)) continue;
    setting.set(request, value);
    if (!setting.names_file(value) || !experiment.arrays.contains(value)) continue;
    const InputArray* array = (request.arrays[value] = experiment.arrays.at(value)).get();
    require_valid(value, array);
    if (!array->model.empty() && setting.field != Field(&Experiment::weights))
      refuse("{} holds a model, which only --weights takes. Give --{} an array.", value,
             setting.name);
  }
  const auto require_taken = [&](const Setting& setting) {
    if (setting.get(request).empty() && !setting.get(experiment).empty())
      refuse("--{} is no setting of {}. Leave it out.", setting.name, job.name);
  };
  std::ranges::for_each(settings(), require_taken);
  for (const Job* other : jobs()) std::ranges::for_each(other->settings, require_taken);
  return request;
}

}  // namespace antiphase
