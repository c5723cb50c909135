#include "setup/job.hpp"

#include <algorithm>

#include "jobs/cancel/echo_timing.hpp"
#include "jobs/cancel/inputs.hpp"
#include "jobs/cancel/tracking_choice.hpp"
#include "report/findings.hpp"
#include "report/settling.hpp"
#include "report/summary.hpp"
#include "setup/settings.hpp"
#include "setup/training_choice.hpp"
#include "study/plan.hpp"

namespace antiphase {
namespace {

using E = Experiment;
using report::scoring_span, report::seconds_of, report::Settling;

std::vector<Setting> cancel_settings() {
  std::vector<Setting> all;
  add_settings(
      all, "Inputs", Affects::kInputs,
      {file_setting("mixture", &E::mixture, "The signal d that holds the echo, as [time, channel]",
                    {.replaces = {"echo"}}),
       file_setting(
           "clean", &E::clean,
           "What should be left of it, for scoring; with no mixture, an echo is added to it"),
       setting("echo", &E::echo, "A synthetic echo path, instead of --reference and --mixture",
               {.replaces = {"reference", "mixture"}, .takes_commas = true})});
  add_settings(all, "Filter", Affects::kStepSearch,
               {setting("align", &E::align,
                        "Lines a recorded reference up with its echo once (on), or all along "
                        "(track); auto tracks for kalman",
                        {.choices = {"auto", "on", "off", "track"}})});
  add_settings(all, "Echo canceller", Affects::kInputs,
               {switch_setting("live", &E::live,
                               "Uses nothing from the future, exactly as the embedded canceller")});
  add_settings(
      all, "Echo canceller", Affects::kRun,
      {setting("suppression", &E::suppression,
               "The strength of the residual echo suppressor; 0 turns it off (default: 1)",
               {.high = 100}),
       setting("latency-ms", &E::latency_ms, "The canceller's latency, from 16 to 32 (default: 32)",
               {.low = 16, .high = 32})});
  return all;
}

// If the offset steps, this is its first level.
double offset_of(const Inputs& inputs, const char* role, Index channel) {
  const auto found = std::ranges::find_if(inputs.offsets, [&](const RemovedOffset& offset) {
    return offset.role == role && offset.channel == channel;
  });
  return found == inputs.offsets.end() ? 0 : found->level;
}

struct Cancel final : FilterJob {
  Cancel() {
    name = "cancel";
    help = "Cancel an echo or an interference; with no inputs, compare six algorithms";
    settings = cancel_settings();
    title = "Echo cancellation";
    disturbance_name = "mixture";
    error_name = "output";
    reduction_name = "Reduction";
    last_metric = {"mse", "MSE", [](const Score& score) { return score.scored.mse(); }};
  }

  // A plan that names neither a recording nor a filter stands for the paper's comparison.
  void complete(Plan& plan) const override {
    const auto sets = [&](std::initializer_list<const char*> names) {
      return std::ranges::any_of(names, [&](const char* name) {
        return std::ranges::count(plan.settings, &find_setting(name), &Assignment::setting) > 0;
      });
    };
    if (!plan.variants.empty() ||
        sets({"reference", "mixture", "algorithm", "model", "loss", "optimizer"}))
      return;
    Assignments paper;
    if (!sets({"echo"})) paper.push_back({&find_setting("echo"), {"linear", "mixed"}});
    if (!sets({"trials"})) paper.push_back({&find_setting("trials"), {"100"}});
    paper.push_back(
        {&find_setting("algorithm"), {"lms", "nlms", "vss-lms", "gass-lms", "rls", "anfis"}});
    plan.settings.insert(plan.settings.end(), paper.begin(), paper.end());
  }

  Inputs load(const Experiment& request) const override { return load_cancel(request); }

  std::string default_algorithm(const Experiment& experiment, const Inputs& inputs,
                                std::vector<std::string>& notes) const override {
    const auto picked = [&](const char* name, const char* reason) {
      notes.push_back(
          fmt::format("The algorithm is {}, {}. --algorithm picks another.", name, reason));
      return name;
    };
    if (asks_for_tracking(experiment)) return "kalman";
    if (experiment.step || experiment.l1 || experiment.l2 || experiment.eps)
      return picked("nlms", "since it takes a step, ε and penalties");
    if (!experiment.weighting.empty() ||
        (!experiment.weights.empty() && !saved_conditions(experiment)))
      return picked("nlms", "since it takes FIR weights and a weighting");
    if (inputs.is_audio && experiment.model.empty())
      return picked("kalman", "which suits audio: it withstands double talk");
    if (experiment.taps.value_or(0) * inputs.scene.references > 1024)
      return picked("nlms", "which suits this many taps");
    return picked("rls", "which learns a short filter fastest");
  }

  // Audio needs a quarter of a second of echo, or 16 ms where the cost grows with the taps squared.
  Index default_taps(const Inputs& inputs, bool costly) const override {
    return inputs.is_audio ? std::lround(inputs.scene.rate * (costly ? 0.016 : 0.256)) : 16;
  }

  void place_reference(Case& prepared, Setup& setup) const override {
    line_up_reference(prepared, setup);
  }

  // A rule d − d₀ = Σ aᵢ·(xᵢ − x₀ᵢ) + c has the constant c + d₀ − Σ aᵢ·x₀ᵢ on the files as
  // recorded.
  void restate_as_recorded(const Case& one, FuzzySystem& system) const override {
    const Inputs& inputs = *one.inputs;
    const Index count = std::ssize(system.inputs), outputs = std::ssize(system.outputs);
    std::vector<double> offsets(count);
    for (Index i = 0; i < count; ++i) {
      offsets[i] = offset_of(inputs, "reference", i * inputs.scene.references / count);
      for (auto* memberships : {&system.inputs[i].memberships, &system.inputs[i].initial}) {
        for (Membership& membership : *memberships) membership.centre += offsets[i];
      }
    }
    for (Index rule = 0; rule < system.rules(); ++rule) {
      for (Index output = 0; output < outputs; ++output) {
        const std::vector<double> slopes = system.coefficients(rule, output);
        double& constant =
            system.consequents.values[(rule * (count + 1) + count) * outputs + output];
        constant += offset_of(inputs, "mixture", output);
        for (Index i = 0; i < count; ++i) constant -= slopes[i] * offsets[i];
      }
    }
  }

  std::vector<std::string> findings(const Case& one, const Outcome& outcome) const override {
    std::vector<std::string> lines;
    const Settling settling = Settling::of(one, outcome);
    const std::string settles =
        settling.learnt ? fmt::format(" It settles in {:.3g} s.", settling.seconds) : "";
    const Energies scored = outcome.pooled().scored;
    if (one.setup->scene.has_clean) {
      const std::string snr =
          scored.clean > 0
              ? fmt::format("SNR from {:.2f} to {:.2f} dB", scored.snr_in_db(), scored.snr_out_db())
              : "no SNR since the clean signal is silent";
      lines.push_back(fmt::format("{}: ERLE {:.2f} dB, {}, MSE {:.3g}.{}",
                                  scoring_span(one, outcome), scored.erle_db(), snr, scored.mse(),
                                  settles));
    } else {
      lines.push_back(fmt::format("{}: the output's mean square is {:.3g}.{}",
                                  scoring_span(one, outcome), scored.mse(), settles));
      lines.emplace_back(
          "Without --clean only the fall in power is known. It is the ERLE while the echo is "
          "alone, "
          "and less "
          "when the wanted signal is there too. SNR, and harm to that signal, cannot be known.");
    }
    if (one.latency() > 0)
      lines.push_back(fmt::format("Latency{}: {:.0f} ms.",
                                  one.experiment.live == "true" ? "" : ", if it ran live",
                                  1000 * seconds_of(one, one.latency())));
    return lines;
  }

  Figures figures(const Case& one) const override {
    Figures timing{{"latency_ms", 1000 * seconds_of(one, one.latency())},
                   {"reference_shift", one.reference_shift}};
    if (!one.alignment) return timing;
    timing.emplace_back("delay_ms", 1000 * one.alignment->delay / one.setup->scene.rate);
    if (one.alignment->drift_is_confirmed)
      timing.emplace_back("drift_ppm", 1e6 * one.alignment->drift);
    return timing;
  }
};

}  // namespace

const Job& cancel_job() {
  static const Cancel job;
  return job;
}

}  // namespace antiphase
