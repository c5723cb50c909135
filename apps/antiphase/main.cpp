#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "antiphase/core/error.hpp"

#include <sys/resource.h>
#include <torch/version.h>
#include <cstdlib>
#include <utility>
#include "audio_tool.hpp"
#include "commands.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/audio_stream.hpp"
#include "processors/gpu.hpp"
#include "simd/simd.hpp"
#include "study/plan_file.hpp"
#include "terminal.hpp"

namespace antiphase::cli {
namespace {

std::string value_name(const Setting& setting) {
  if (!setting.choices.empty()) return fmt::format("{}", fmt::join(setting.choices, "|"));
  if (setting.is_file) return "FILE";
  return setting.is_text() ? "TEXT" : "NUMBER";
}

// A flag given twice, or a number given as a list with commas, sweeps over its values.
void add_setting(CLI::App& command, const Setting& setting, Assignments& flags) {
  std::string names = "--" + setting.name;
  for (const std::string& alias : setting.aliases) names += ",--" + alias;
  const auto take = [&](const std::vector<std::string>& values) {
    flags.push_back({&setting, values});
    return true;
  };
  CLI::Option* option = command.add_option(names, CLI::callback_t(take), setting.help);
  option->group(setting.group)->option_text(value_name(setting))->take_all();
  if (!setting.is_text() || setting.takes_commas) option->delimiter(',');
  if (setting.is_switch()) option->expected(0, 1)->default_str("true")->option_text("[false]");
}

void add_destination(CLI::App& command, Session& session) {
  command
      .add_option("--out", session.folder,
                  "Where results go (default: the next free results/JOB-NNN)")
      ->group("Results")
      ->option_text("DIR");
  command.add_flag("--overwrite", session.overwrite, "Replace an earlier result there")
      ->group("Results");
}

CLI::App* add_study_command(CLI::App& app, const std::string& name, const std::string& help,
                            Assignments& flags, Session& session, std::string& resumed) {
  CLI::App* command = app.add_subcommand(name, help);
  for (const Setting& setting : settings()) {
    if (name == "run" || setting.suits(name)) add_setting(*command, setting, flags);
  }
  add_destination(*command, session);
  const auto resume = [&](const std::vector<std::string>& folder) {
    session.resume = true;
    resumed = folder.at(0);
    return true;
  };
  command
      ->add_option("--resume", CLI::callback_t(resume),
                   "Go on with the stopped run in DIR, or in --out")
      ->expected(0, 1)
      ->group("Results")
      ->option_text("[DIR]");
  command->add_option("--shard", session.shard, "Run part I of N, for 'antiphase merge'")
      ->group("Results")
      ->option_text("I/N");
  command
      ->add_option("--checkpoint-every", session.save_seconds,
                   "Seconds between checkpoints (default: 30)")
      ->check(CLI::NonNegativeNumber)
      ->group("Results")
      ->option_text("NUMBER");
  command->footer(component_names);
  return command;
}

void add_audio_flags(CLI::App& command, AudioFlags& audio) {
  const auto add = [&](const char* name, auto& value, const char* text, const char* help) {
    return command.add_option(name, value, help)->group("Audio")->option_text(text);
  };
  CLI::Option* output =
      add("--output", audio.output, "FILE",
          "Write the cleaned signal to a .wav, .flac, .ogg or .raw file, or - for a pipe");
  CLI::Option* raw = add("--raw", audio.raw, "s16|s24|s32|f32",
                         "Pipes and .raw files hold such samples, at --rate, with no header")
                         ->check(CLI::IsMember(io::raw_encodings()))
                         ->needs(output);
  add("--raw-channels", audio.raw_channels, "NUMBER", "The channels of each raw input (default: 1)")
      ->check(CLI::Range(Index{1}, limits::kChannels))
      ->needs(raw);
  add("--pairs", audio.pairs, "DIR", "Clean every NAME_far and NAME_mic in a folder")
      ->excludes(output);
}

// It has no sweeps, so each flag has one value.
int run_standalone(const StandaloneJob& job, const Assignments& flags, const Session& session) {
  Experiment experiment;
  for (const auto& [setting, values] : flags) {
    if (values.size() > 1)
      refuse("{} takes --{} once. Give it one value.", job.name, setting->name);
    setting->set(experiment, values.at(0));
  }
  job.run(validate(experiment, job), session, [](const std::string& line) {
    fmt::println("{}", line);
    std::fflush(stdout);
  });
  return kDone;
}

// A flag whose value is optional takes the next word, even where that is the experiment's name, as
// in `run --bound FILE`. This finds the word that cannot be its flag's value.
std::string take_back_file(Assignments& flags, std::string& resumed) {
  for (auto& [setting, values] : flags) {
    for (std::string& value : values) {
      if (setting->is_switch() && std::ranges::count(setting->choices, lower(value)) == 0)
        return std::exchange(value, "true");
    }
  }
  if (resumed.empty() || std::filesystem::is_directory(resumed))
    refuse("Name the experiment to run: a TOML file, or one of {}.", shipped_experiments());
  return std::exchange(resumed, "");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Adaptive filtering by automatic differentiation.", "antiphase");
  app.set_version_flag("--version", [] {
    const std::optional<Gpu> gpu = find_gpu();
    return fmt::format("antiphase {}\nLibTorch: {}\nSIMD: {}\nCUDA kernel: {}\nGPU: {}",
                       ANTIPHASE_VERSION, TORCH_VERSION, kernel::simd<float>().target,
                       has_cuda_build() ? "yes" : "no", gpu ? gpu->name : "none");
  });
  app.require_subcommand(0, 1);
  Assignments flags;
  Session session;
  std::string file, resumed;
  for (const Job* job : jobs()) {
    if (job->as_filter_job() != nullptr) {
      add_study_command(app, job->name, job->help, flags, session, resumed);
      continue;
    }
    CLI::App* command = app.add_subcommand(job->name, job->help);
    for (const Setting& setting : job->settings) add_setting(*command, setting, flags);
    add_destination(*command, session);
  }
  AudioFlags audio;
  add_audio_flags(*app.get_subcommand("cancel"), audio);
  add_study_command(app, "run", "Run an experiment file; flags override it", flags, session,
                    resumed)
      ->add_option("experiment", file,
                   "A TOML file, or one that comes with the program: " + shipped_experiments());
  std::vector<std::string> shards;
  CLI::App* merging = app.add_subcommand(
      "merge", "Make a sweep's result from its shards, in their first folder or in --out");
  merging->add_option("folders", shards, "What the shards had as --out")->required();
  add_destination(*merging, session);
  app.add_subcommand("list",
                     "List the algorithms, models, losses and optimizers, with their options");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }

  const std::string command = app.get_subcommands()[0]->get_name();
  if (command == "list") {
    fmt::print("{}", component_list());
    return kDone;
  }
  for (const Job* job : jobs()) {
    if (const auto* standalone = dynamic_cast<const StandaloneJob*>(job);
        standalone != nullptr && job->name == command)
      return run_standalone(*standalone, flags, session);
  }
  if (command == "merge") return merge(shards, session);
  if (command == "run")
    file = experiment_file(file.empty() ? take_back_file(flags, resumed) : file);
  if (!resumed.empty()) session.folder = resumed;
  Plan plan = command == "run" ? parse_plan(file, io::read_file(file)) : Plan{command, {}, {}};
  plan.override_with(flags);
  return command == "cancel" ? run_cancel(plan, session, audio) : run_plan(plan, session);
}

int fail(int status, const char* message) {
  show_progress("");
  std::fflush(stdout);
  std::fprintf(stderr, "antiphase: %s\n", message);
  return status;
}

int exit_status(int argc, char** argv) {
  try {
    return dispatch(argc, argv);
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(kBadInput, error.what());
  } catch (const std::exception& error) {
    return fail(kInternalError, error.what());
  }
}

}  // namespace
}  // namespace antiphase::cli

int main(int argc, char** argv) {
  // Each random trial of a batch holds its recordings open, and a GPU's batch has thousands.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const int status = antiphase::cli::exit_status(argc, argv);
  // Every file is closed by now. LibTorch would spend a fifth of a short run on unregistering its
  // operators.
  std::fflush(nullptr);
  std::_Exit(status);
}
