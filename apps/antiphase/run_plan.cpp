#include <fmt/ranges.h>

#include <algorithm>

#include "antiphase/core/error.hpp"
#include "commands.hpp"
#include "core/text.hpp"
#include "session/session.hpp"
#include "terminal.hpp"

namespace antiphase::cli {
namespace {

using report::ResultFolder, report::shell_word;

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

int carry_out(const ResultFolder& folder, const Checkpoint::Manifest& manifest,
              const Session& session, std::optional<Shard> shard) {
  TerminalWriter writer(folder, manifest.cases[0]);
  Study study(manifest, writer, &folder.checkpoint(), session.save_seconds);
  const std::string name = shell_word(folder.path().string());
  try {
    if (shard) {
      const Index batches = study.run_shard(shard->index);
      show_progress("");
      fmt::println("Shard {}/{} is done: {} of {}. When all are, run: antiphase merge {}",
                   shard->index, shard->count, batches,
                   counted(std::ssize(manifest.batches), "job"), name);
      return kDone;
    }
    const StudyResult result = study.run();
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
  filter_job(plan.job).complete(plan);
  const std::vector<NamedExperiment> experiments = plan.expand();
  const ResultFolder folder(session.folder, plan.job, shard.has_value());
  const std::string name = folder.path().string();

  const bool saved = folder.checkpoint().exists() && !session.overwrite;
  if (!saved && session.resume && exists(folder.path() / "summary.json")) {
    fmt::println("{} holds a finished result, so there is nothing to resume.", name);
    return kDone;
  }
  if (!saved && session.resume && names_nothing)
    refuse("{} holds no checkpoint. Check the folder, or give the whole command again.", name);

  const auto announce = [](const std::vector<Case>& cases) {
    print_opening(cases);
    show_progress("Trying steps...");
  };
  const Opening opening{shard ? std::optional(shard->count) : std::nullopt, names_nothing,
                        announce};
  return carry_out(folder, open_study(folder, experiments, session, opening), session, shard);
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
