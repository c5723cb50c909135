#include "report/findings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/settling.hpp"
#include "report/summary.hpp"

namespace antiphase::report {
namespace {

std::string timing(const Case& one, const StudyResult& result) {
  const Backend& backend = one.setup->backend;
  const double signal = seconds_of(one, result.outcomes[0].scores[0].frames * one.trials());
  return fmt::format("The {} engine took {:.3g} s on the {} in {}: {:.{}f} times real time.",
                     backend.engine_name(), result.seconds, backend.on_gpu() ? "GPU" : "CPU",
                     one.experiment.precision, signal / result.seconds,
                     signal < 10 * result.seconds ? 2 : 0);
}

std::string recovery_finding(const Settling::Change& change) {
  const std::string when =
      change.planned ? fmt::format("After the change at {:.4g} s", change.at_seconds)
                     : fmt::format("The learning curve falls sharply at {:.3g} s. After that",
                                   change.at_seconds);
  if (!change.recovery_seconds) return when + ", the filter does not recover.";
  if (*change.recovery_seconds == 0)
    return fmt::format("{}, the curve goes straight to within 3 dB of its final level, {:.1f} dB.",
                       when, change.level_db);
  return fmt::format("{}, the filter recovers in {:.3g} s to within 3 dB of its final {:.1f} dB.",
                     when, *change.recovery_seconds, change.level_db);
}

// The bound is one filter, of one length, fitted to the whole run. It says nothing of longer
// filters, or of one that follows the signal, so the verdict compares the run with that filter
// only.
std::string bound_finding(const Case& one, const Outcome& outcome, const Outcome& bound) {
  const Score best = bound.pooled();
  const double gap = best.last.erle_db() - outcome.pooled().last.erle_db();
  return fmt::format(
      "Wiener bound: {:.2f} dB over the whole run, and {:.2f} dB at the end. That is the best "
      "fixed "
      "linear filter of {} for the run as a whole{}. The run ends {}.",
      best.whole.erle_db(), best.last.erle_db(), counted(one.setup->filter.taps, "tap"),
      one.setup->scene.is_plain()
          ? ""
          : ", with no saturation, feedback or change of the secondary path",
      std::abs(gap) < 0.05 ? "level with that filter"
                           : fmt::format("{:.1f} dB {} that filter", std::abs(gap),
                                         gap > 0 ? "short of" : "ahead of"));
}

void add_limit_finding(const Case& one, const Outcome& outcome, std::vector<std::string>& lines) {
  const std::string line = one.job->limit_finding(one, outcome);
  if (!line.empty() && std::ranges::count(lines, line) == 0) lines.push_back(line);
}

void add_single_findings(const StudyResult& result, std::vector<std::string>& lines) {
  const Case& one = result.cases[0];
  const Outcome& outcome = result.outcomes[0];
  const double last = outcome.pooled().last.reduction_db();
  if (outcome.stable_trials() > 0) {
    lines.push_back(fmt::format(
        "Reduction: {:.2f} dB over the whole run, and {:.2f} dB in its last {:.3g} s{}.",
        outcome.pooled().whole.reduction_db(), last,
        seconds_of(one, outcome.layout.frames - outcome.layout.last_from),
        one.trials() > 1
            ? fmt::format(", averaged over {}", counted(outcome.stable_trials(), "trial"))
            : ""));
    if (last < -1)
      lines.emplace_back(
          one.takes_step()
              ? "The run ends louder than it would with no filter. Try a smaller --step."
              : "The run ends louder than it would with no filter.");
    const std::vector<std::string> own = one.job->findings(one, outcome);
    lines.insert(lines.end(), own.begin(), own.end());
    // The job's first sentence has the ERLE, which says more than the fall in power.
    if (one.setup->scene.has_clean && !own.empty())
      std::rotate(lines.begin(), lines.end() - std::ssize(own), lines.end() - std::ssize(own) + 1);
    if (const Signal& timing = result.detail->echo_timing; timing.frames > 0) {
      lines.push_back(
          fmt::format("At the end, the echo comes after {:.1f} ms and drifts by {:+.0f} ppm.",
                      timing(timing.frames - 1, 1), timing(timing.frames - 1, 2)));
    }
    if (const auto change = Settling::of(one, outcome).change)
      lines.push_back(recovery_finding(*change));
    if (result.bounds[0]) lines.push_back(bound_finding(one, outcome, *result.bounds[0]));
  }
  add_limit_finding(one, outcome, lines);
  if (const auto misalignment = estimate_misalignment_db(result))
    lines.push_back(fmt::format("The learnt estimate is {:.1f} dB from the true secondary paths.",
                                *misalignment));
  if (one.takes_step()) {
    lines.push_back(one.step_was_searched
                        ? fmt::format("Step: {:g}, found by trial runs in {:.2g} s.", one.step(),
                                      one.search_seconds)
                        : fmt::format("Step: {:g}.", one.step()));
  }
  lines.push_back(timing(one, result));
}

}  // namespace

std::string scoring_span(const Case& one, const Outcome& outcome) {
  const Index from = outcome.layout.scored_from;
  return (from == 0 ? "Over the whole run"
                    : fmt::format("From {:.4g} s on", seconds_of(one, from))) +
         (one.trials() > 1 ? fmt::format(", averaged over {}", counted(one.trials(), "trial"))
                           : "");
}

std::string describe_filter(const Case& one) {
  const FilterSpec& filter = one.setup->filter;
  std::vector<std::string> parts{filter.model.name(),
                                 (filter.eps ? "normalised " : "") + filter.loss.name() + " loss"};
  for (const auto& regularizer : filter.regularizers) parts.push_back(regularizer.name());
  parts.push_back(filter.frozen ? "frozen" : filter.optimizer.name());
  if (filter.schedule) parts.push_back(filter.schedule->name() + " schedule");
  return fmt::format("{} ({}); {} x {} x {}, {}, block {}", one.algorithm->info.name,
                     fmt::join(parts, ", "), counted(filter.references, "reference"),
                     counted(filter.sources(), "source"), counted(filter.mics(), "mic"),
                     counted(filter.taps, "tap"), filter.block);
}

std::vector<std::string> findings(const StudyResult& result) {
  std::vector<std::string> lines;
  if (result.detail) {
    add_single_findings(result, lines);
  } else {
    lines.push_back(fmt::format("{}: {} cases took {:.3g} s.",
                                scoring_span(result.cases[0], result.outcomes[0]),
                                result.cases.size(), result.seconds));
    for (size_t index = 0; index < result.cases.size() && lines.size() < 8; ++index)
      add_limit_finding(result.cases[index], result.outcomes[index], lines);
  }
  if (const auto& code = result.exported_c) {
    lines.push_back(
        fmt::format("filter.c needs {} bytes of state and {} of tables, and makes {:.0f} "
                    "multiplications for each sample.",
                    code->state_bytes, code->table_bytes, code->multiplications));
  }
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const auto& engines = result.outcomes[index].engines;
    if (!engines) continue;
    lines.push_back(fmt::format(
        "{}: the largest difference is {:.1e} of the peak error. The {} engine is {:.0f}x "
        "as fast as autograd "
        "({:.3g} s against {:.3g} s).",
        result.detail ? "Both engines" : result.cases[index].name, engines->difference,
        result.cases[index].setup->backend.engine_name(),
        engines->autograd_seconds / engines->kernel_seconds, engines->kernel_seconds,
        engines->autograd_seconds));
  }
  return lines;
}

std::string divergence_message(const StudyResult& result) {
  if (!result.detail) return "Every case diverged. Try smaller steps, or leave --step out.";
  const Case& one = result.cases[0];
  const Outcome& outcome = result.outcomes[0];
  const std::string subject =
      one.trials() == 1 ? "The run diverged"
                        : fmt::format("{} of {} trials diverged, the first",
                                      one.trials() - outcome.stable_trials(), one.trials());
  const Index frames = outcome.first_diverged()->frames;
  const std::string when = one.setup->training.epochs > 0 && frames < one.setup->filter.taps
                               ? "in its epochs"
                               : fmt::format("at {:.3g} s", seconds_of(one, frames));
  if (!one.setup->scene.returns.empty()) {
    return fmt::format(
        "{} {}. The outputs come back into the references, and that loop howls. {} The results so "
        "far are saved.",
        subject, when,
        one.experiment.feedback.empty()
            ? "Use a better estimate, or add leakage with --l2."
            : "Try --neutralize, a better --feedback-estimate, or leakage with --l2.");
  }
  if (!one.takes_step()) {
    return fmt::format(
        "{} {}. {} The results so far are saved.", subject, when,
        one.setup->filter.frozen
            ? "The frozen weights make far more noise than they remove: check that they are for "
              "these paths."
            : "Give the optimizer a longer memory or a tighter prior, or try --algorithm nlms.");
  }
  const auto& step = result.working_step;
  return fmt::format(
      "{} {} with step {:g}. {} The results so far are saved.", subject, when, one.step(),
      step ? fmt::format("Try --step {:g}, which stayed stable in a trial run.", *step)
           : "No smaller step that was tried stayed stable. Check the secondary-path estimate, and "
             "that the loss does not overflow at this level.");
}

}  // namespace antiphase::report
