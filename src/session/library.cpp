#include "antiphase/experiment/study.hpp"

#include <algorithm>

#include "models/torch_file.hpp"
#include "report/exports.hpp"
#include "report/writer.hpp"
#include "session/session.hpp"

namespace antiphase {
namespace {

// Passes a study's news on to the caller's observer, and to what keeps the errors.
struct Relay final : Observer {
  void progress(double fraction, double reduction_db) override {
    for (Observer* listener : listeners) listener->progress(fraction, reduction_db);
  }
  void begin_errors(Index frames) override {
    for (Observer* listener : listeners) listener->begin_errors(frames);
    kept = {};
  }
  void cleaned(const Signal& chunk) override {
    for (Observer* listener : listeners) listener->cleaned(chunk);
  }
  void errors(const Signal& chunk) override {
    for (Observer* listener : listeners) listener->errors(chunk);
    if (keeps) kept.append(chunk);
  }
  void secure_errors() override {
    for (Observer* listener : listeners) listener->secure_errors();
  }
  bool wants_stop() override { return std::ranges::any_of(listeners, &Observer::wants_stop); }

  std::vector<Observer*> listeners;
  bool keeps = false;
  Signal kept;
};

// The file's name holds a hash of the array. So it never replaces the input of an earlier result,
// and a resumed run notices another array.
io::Path save_array(const InputArray& input, const std::string& setting, const io::Path& folder) {
  std::filesystem::create_directories(folder);
  const bool is_model = !input.model.empty();
  const io::Path partial = folder / "array.part";
  NamedArrays contents = input.model;
  if (is_model) {
    io::write_file(partial, format_torch_file(contents, true));
  } else {
    Array& array = contents["array"] = input.array;
    array.shape.resize(std::max<size_t>(array.shape.size(), 2), 1);  // as MATLAB needs
    io::write_mat(partial, "array", {array, input.rate, input.uncertainty});
    contents["facts"].values = {input.rate, input.uncertainty.value_or(-1)};
  }
  io::Path file = folder / fmt::format("{}-{:016x}.{}", setting, checksum_of(contents),
                                       is_model ? "pt" : "mat");
  io::sync_to_disk(partial);
  std::filesystem::rename(partial, file);
  io::sync_to_disk(folder);
  return file;
}

// The same cases on files, so that a checkpoint and experiment.toml can name their inputs.
std::vector<NamedExperiment> with_saved_arrays(std::vector<NamedExperiment> cases,
                                               const io::Path& folder) {
  std::map<std::shared_ptr<const InputArray>, std::string> files;
  for (auto& [name, experiment] : cases) {
    const auto arrays = std::exchange(experiment.arrays, {});
    for (const Setting& setting : settings()) {
      const auto found = arrays.find(setting.get(experiment));
      if (found == arrays.end() || !setting.names_file(found->first)) continue;
      std::string& file = files[found->second];
      if (file.empty()) file = save_array(*found->second, setting.name, folder);
      setting.set(experiment, file);
    }
  }
  return cases;
}

Result result_of(const StudyResult& study, Signal errors) {
  Result result{study, {}, {}, {}, std::move(errors)};
  for (const Case& one : study.cases)
    result.cases.push_back(
        {{one.name, one.settled()}, one.notes, one.setup->backend.engine_name(), one.latency()});
  if (!study.detail) return result;
  result.weights = study.detail->weights;
  result.model = report::model_arrays(study.cases[0], *study.detail);
  return result;
}

}  // namespace

Result run(const Experiment& experiment, const RunOptions& options) {
  return compare({{"", experiment}}, options);
}

Result compare(const std::vector<NamedExperiment>& cases, const RunOptions& options) {
  if (cases.empty() || std::ssize(cases) > limits::kCases)
    refuse("A comparison has from 1 to {} cases, not {}.", limits::kCases, cases.size());
  const FilterJob& job = filter_job(cases[0].experiment.job);
  if (std::ranges::any_of(cases,
                          [&](const auto& one) { return &filter_job(one.experiment.job) != &job; }))
    refuse("The cases are of different jobs. Compare those of each job apart.");
  if (options.resume && (options.folder.empty() || options.overwrite))
    refuse("To resume, give the folder of the stopped run, and do not overwrite it.");
  Relay relay;
  if (options.observer != nullptr) relay.listeners.push_back(options.observer);
  if (options.folder.empty()) {
    relay.keeps = options.keep_errors;
    const StudyResult study = Study(Study::plan(prepare(cases)), relay).run();
    return result_of(study, std::move(relay.kept));
  }

  // Only what is whole is saved. The rest of the checks come when the files are read.
  std::vector<NamedExperiment> requests = cases;
  for (NamedExperiment& one : requests) one.experiment = validate(one.experiment, job);
  const report::ResultFolder folder(options.folder, job.name, false);
  if (!folder.checkpoint().exists()) folder.refuse_earlier_result(options.overwrite);
  const Checkpoint::Manifest manifest =
      open_study(folder, with_saved_arrays(requests, folder.path() / "inputs"), options);
  report::ResultWriter writer(folder, manifest.cases[0]);
  relay.listeners.push_back(&writer);
  const StudyResult study =
      Study(manifest, relay, &folder.checkpoint(), options.save_seconds).run();
  const Index frames = study.outcomes[0].scores[0].frames;
  Signal errors =
      options.keep_errors && study.detail ? writer.read_errors(frames)(frames) : Signal();
  writer.finish(study);
  return result_of(study, std::move(errors));
}

}  // namespace antiphase
