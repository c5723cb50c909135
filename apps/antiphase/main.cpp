#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "antiphase/core/error.hpp"
#include "antiphase/experiment/inputs.hpp"
#include "antiphase/experiment/plan_file.hpp"
#include "antiphase/kernel/simd.hpp"
#include "commands.hpp"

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
  if (!setting.is_text()) option->delimiter(',');
  if (setting.is_switch()) option->expected(0, 1)->default_str("true")->option_text("[false]");
}

CLI::App* add_job(CLI::App& app, const std::string& name, const std::string& help,
                  Assignments& flags, Output& output) {
  CLI::App* command = app.add_subcommand(name, help);
  for (const Setting& setting : settings()) {
    if (name == "run" || setting.suits(name)) add_setting(*command, setting, flags);
  }
  command
      ->add_option("--out", output.folder,
                   "Where results go (default: the next free results/JOB-NNN)")
      ->group("Results")
      ->option_text("DIR");
  command->add_flag("--overwrite", output.overwrite, "Replace an earlier result there")
      ->group("Results");
  command->footer(component_names);
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Adaptive filtering by automatic differentiation.", "antiphase");
  app.set_version_flag("--version", [] {
    return fmt::format("antiphase {} (kernel: {})", ANTIPHASE_VERSION,
                       kernel::simd<float>().target);
  });
  app.require_subcommand(0, 1);
  Assignments flags;
  Output output;
  std::string file;
  add_job(app, "anc", "Simulate active noise control; with no inputs, on synthetic ones", flags,
          output);
  add_job(app, "cancel",
          "Cancel an echo or an interference; with no inputs, compare six algorithms", flags,
          output);
  add_job(app, "run", "Run an experiment file; flags override it", flags, output)
      ->add_option("experiment", file, "A TOML file")
      ->required();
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
  Plan plan = command == "run" ? read_plan(file) : Plan{command, {}, {}};
  plan.override_with(flags);
  compare_paper_algorithms(plan);
  return run_plan(plan, output);
}

int fail(int status, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "antiphase: %s\n", message);
  return status;
}

}  // namespace
}  // namespace antiphase::cli

int main(int argc, char** argv) {
  using namespace antiphase::cli;
  try {
    return dispatch(argc, argv);
  } catch (const antiphase::InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const std::exception& error) {
    return fail(kInternalError, error.what());
  }
}
