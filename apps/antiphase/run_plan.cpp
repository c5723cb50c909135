#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "antiphase/core/error.hpp"
#include "commands.hpp"
#include "core/text.hpp"
#include "study/plan_file.hpp"
#include "terminal.hpp"

namespace antiphase::cli {
namespace {

using report::ResultFolder;

struct Shard {
  Index index = 1, count = 1;
};

std::optional<Shard> parse_shard(const Session& session) {
  if (session.shard.empty()) return std::nullopt;
  const std::vector<std::string> parts = split(session.shard, '/');
  if (parts.size() != 2) refuse("--shard is I/N, as in 3/8, not '{}'.", session.shard);
  if (session.folder.empty()) refuse("--shard needs --out, the folder that the shards share.");
  if (session.overwrite)
    refuse(
        "Shards share their folder, so none may overwrite it. Remove it first, or choose another "
        "--out.");
  const Index count = integer_in_range("N of --shard I/N", parts[1], 1, 100'000);
  return Shard{integer_in_range("I of --shard I/N", parts[0], 1, count), count};
}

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

// Null if another shard has written the manifest meanwhile: that one counts.
std::optional<Checkpoint::Manifest> start(const ResultFolder& folder,
                                          const std::vector<NamedExperiment>& experiments,
                                          const Session& session, Index shards) {
  folder.refuse_earlier_result(session.overwrite);
  folder.refuse_replacing(input_files(experiments));
  std::vector<Case> cases = prepare(experiments);
  print_opening(cases);
  show_progress("Trying steps...");
  Checkpoint::Manifest manifest = Study::plan(std::move(cases));
  manifest.request = request_of(experiments);
  manifest.shards = shards;
  if (session.shard.empty()) folder.checkpoint().remove();
  return folder.checkpoint().create(manifest) ? std::optional(std::move(manifest)) : std::nullopt;
}

int carry_out(const ResultFolder& folder, const Checkpoint::Manifest& manifest,
              const Session& session, std::optional<Shard> shard) {
  TerminalWriter writer(folder, manifest.cases[0]);
  Study study(manifest, writer, &folder.checkpoint(), session.save_seconds);
  const std::string name = shell_word(folder.path().string());
  try {
    if (shard) {
      const Index jobs = study.run_shard(shard->index);
      show_progress("");
      fmt::println("Shard {}/{} is done: {} of {}. When all are, run: antiphase merge {}",
                   shard->index, shard->count, jobs, counted(std::ssize(manifest.jobs), "job"),
                   name);
      return kDone;
    }
    const Result result = study.run();
    writer.finish(result);
    print_result(result, folder.path());
    return result.diverged() ? kDiverged : kDone;
  } catch (const Interrupted&) {
    show_progress("");
    fmt::println(stderr, "antiphase: Stopped, and saved. To go on: antiphase {} --out {} {}",
                 manifest.cases[0].experiment.job, name,
                 shard ? "--shard " + session.shard : "--resume");
    return kInterrupted + TerminalWriter::caught_signal();
  }
}

}  // namespace

int run_plan(Plan plan, const Session& session) {
  const std::optional<Shard> shard = parse_shard(session);
  if (session.resume && (session.folder.empty() || session.overwrite))
    refuse("--resume needs --out, the folder of the stopped run, and no --overwrite.");
  const bool names_nothing =
      plan.variants.empty() && std::ranges::all_of(plan.settings, [](const Assignment& given) {
        return given.setting->name == "threads";
      });
  compare_paper_algorithms(plan);
  const std::vector<NamedExperiment> experiments = plan.expand();
  const ResultFolder folder(session.folder, plan.job, shard.has_value());
  const std::string name = folder.path().string();

  const bool saved = folder.checkpoint().exists() && !session.overwrite;
  if (saved && !session.resume && !shard)
    refuse(
        "{} holds an unfinished run. Add --resume to go on with it, or --overwrite to start again.",
        name);
  if (!saved && session.resume && exists(folder.path() / "summary.json")) {
    fmt::println("{} holds a finished result, so there is nothing to resume.", name);
    return kDone;
  }
  if (!saved && session.resume && names_nothing)
    refuse("{} holds no checkpoint. Check the folder, or give the whole command again.", name);

  auto manifest =
      saved ? std::nullopt : start(folder, experiments, session, shard.value_or(Shard()).count);
  if (!manifest) {
    manifest = folder.checkpoint().load(experiments[0].experiment.threads);
    if (!names_nothing && !same_request(manifest->request, request_of(experiments))) {
      refuse(
          "{} holds an unfinished run with other settings. Give the same ones or none, or choose "
          "another --out.",
          name);
    }
    if (shard && shard->count != manifest->shards)
      refuse("The sweep in {} has {} shards, not {}. Keep N the same.", name, manifest->shards,
             shard->count);
    if (saved) print_opening(manifest->cases);
  }
  return carry_out(folder, *manifest, session, shard);
}

int merge(const std::vector<std::string>& folders, Session session) {
  if (session.folder.empty()) session.folder = folders[0];
  const ResultFolder folder(session.folder, "merge", false);
  folder.refuse_earlier_result(session.overwrite);
  for (const io::Path source : folders) {
    const Checkpoint shards(source / "checkpoint");
    if (!shards.exists())
      refuse("{} holds no shards. Name the folder that they had as --out.", source.string());
    folder.checkpoint().absorb(shards);
  }
  const Checkpoint::Manifest manifest = folder.checkpoint().load({});
  Observer silent;
  if (const auto missing = Study(manifest, silent, &folder.checkpoint()).unfinished_shards();
      !missing.empty()) {
    refuse(
        "{} lacks shard {} of {}. Run what is missing with --shard, as in --shard {}/{}, and merge "
        "again.",
        session.folder, fmt::join(missing, ", "), manifest.shards, missing[0], manifest.shards);
  }
  print_opening(manifest.cases);
  return carry_out(folder, manifest, session, std::nullopt);
}

}  // namespace antiphase::cli
