#include "session/session.hpp"

#include <set>

#include "study/plan_file.hpp"
#include "study/study.hpp"

namespace antiphase {
namespace {

// What a command asks for, apart from the threads, which change no result.
std::string request_of(std::vector<NamedExperiment> experiments) {
  for (NamedExperiment& wanted : experiments) wanted.experiment.threads.reset();
  return format_plan(experiments);
}

std::set<std::string> input_files(const std::vector<NamedExperiment>& experiments) {
  std::set<std::string> inputs;
  for (const Setting& setting : settings()) {
    for (size_t i = 0; setting.is_file && i < experiments.size(); ++i)
      inputs.insert(setting.get(experiments[i].experiment));
  }
  return inputs;
}

}  // namespace

Checkpoint::Manifest open_study(const report::ResultFolder& folder,
                                const std::vector<NamedExperiment>& experiments,
                                const RunOptions& options, const Opening& opening) {
  const Checkpoint& checkpoint = folder.checkpoint();
  const std::string name = folder.path().string(), request = request_of(experiments);
  const bool saved = checkpoint.exists() && !options.overwrite;
  if (saved && !options.resume && !opening.shards)
    refuse(
        "{} holds an unfinished run. Add --resume to go on with it, or --overwrite to start again.",
        name);
  if (!saved) {
    folder.refuse_earlier_result(options.overwrite);
    folder.refuse_replacing(input_files(experiments));
    std::vector<Case> cases = prepare(experiments);
    opening.announce(cases);
    Checkpoint::Manifest manifest = Study::plan(std::move(cases));
    manifest.request = request;
    manifest.shards = opening.shards.value_or(1);
    if (!opening.shards) checkpoint.remove();
    // If another shard has written the manifest meanwhile, that one counts.
    if (checkpoint.create(manifest)) return manifest;
  }
  Checkpoint::Manifest manifest = checkpoint.load(experiments[0].experiment.threads);
  if (!opening.takes_any_request && !same_request(manifest.request, request))
    refuse(
        "{} holds an unfinished run with other settings. Give the same ones or none, or choose "
        "another --out.",
        name);
  if (opening.shards && *opening.shards != manifest.shards)
    refuse("The sweep in {} has {} shards, not {}. Keep N the same.", name, manifest.shards,
           *opening.shards);
  if (saved) opening.announce(manifest.cases);
  return manifest;
}

}  // namespace antiphase
