#include "antiphase/report/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "antiphase/core/text.hpp"
#include "antiphase/experiment/plan_file.hpp"
#include "antiphase/report/summary.hpp"

namespace antiphase::report {
namespace {

using Row = std::vector<std::string>;

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

std::string db_text(const Energies& energies) { return fmt::format("{:.1f}", energies.erle_db()); }
std::string exact(double value) { return fmt::format("{}", value); }

Table seconds_table(const Case& one, const Outcome& outcome, Index most_rows) {
  const Index mics = outcome.layout.mics;
  const Index shown_mics = mics > 1 ? mics : 0;
  const Index segments = std::ssize(outcome.segments) / mics;
  Table table{curve_name(one) + " in dB", {"seconds"}};
  Row whole{"whole run"};
  Energies all;
  for (Index mic = 0; mic < mics; ++mic) all += mic_total(outcome, mic);
  for (Index mic = 0; mic < shown_mics; ++mic) {
    table.header.push_back(mic_name(one, mic));
    whole.push_back(db_text(mic_total(outcome, mic)));
  }
  table.header.push_back(mics > 1 ? "all" : mic_name(one, 0));
  whole.push_back(db_text(all));
  const Index stride = ceil_div(std::max<Index>(segments, 1), most_rows);
  for (Index segment = 0; segment < segments; ++segment) {
    if (segment % stride != 0 && segment != segments - 1) continue;
    Row& row = table.rows.emplace_back();
    row.push_back(fmt::format("{:.6g}–{:.6g}", seconds_of(one, segment * outcome.layout.segment),
                              segment_end_seconds(one, outcome, segment)));
    for (Index mic = 0; mic < shown_mics; ++mic)
      row.push_back(db_text(outcome.segments[segment * mics + mic]));
    row.push_back(db_text(segment_total(outcome, segment)));
  }
  table.rows.push_back(whole);
  return table;
}

bool has_learnt(const Outcome& outcome) {
  return outcome.sound_trials() > 0 && outcome.pooled().last.erle_db() > 1;
}

// The metrics of all cases, each once.
std::vector<Metric> all_metrics(const Result& result) {
  std::vector<Metric> all;
  for (const Case& one : result.cases) {
    for (const Metric& metric : metrics(one)) {
      if (std::ranges::count(all, metric.key, &Metric::key) == 0) all.push_back(metric);
    }
  }
  return all;
}

std::string divergence_mark(const Case& one, const Outcome& outcome) {
  const Score* diverged = outcome.first_diverged();
  if (diverged == nullptr) return {};
  if (one.trials() == 1)
    return fmt::format("diverged at {:.3g} s", seconds_of(one, diverged->frames));
  return fmt::format("{} of {} diverged", one.trials() - outcome.sound_trials(), one.trials());
}

Table ranked_table(const Result& result, Index most_rows) {
  Table table{"Cases, best first", {"rank", "case", "engine", "step"}, {}, 3};
  const std::vector<Metric> shown = all_metrics(result);
  for (const Metric& metric : shown) table.header.push_back(metric.label);
  table.header.insert(table.header.end(), {"settles in s", ""});
  const Inputs* group = nullptr;
  Index rank = 0;
  for (const Index index : ranking(result)) {
    if (std::ssize(table.rows) == most_rows) {
      table.title +=
          fmt::format(" ({} of {}; results.csv has all)", most_rows, result.cases.size());
      break;
    }
    const Case& one = result.cases[index];
    const Outcome& outcome = result.outcomes[index];
    rank = std::exchange(group, one.inputs.get()) == one.inputs.get() ? rank + 1 : 1;
    Row row{std::to_string(rank), one.name, one.setup->backend.engine_name(),
            one.takes_step() ? fmt::format("{:g}", one.step()) : ""};
    for (const Metric& metric : shown)
      row.push_back(outcome.sound_trials() > 0 ? metric.text(metric.of(outcome.pooled())) : "");
    row.push_back(has_learnt(outcome) ? fmt::format("{:.3g}", convergence_seconds(one, outcome))
                                      : "");
    row.push_back(divergence_mark(one, outcome));
    table.rows.push_back(row);
  }
  return table;
}

std::string timing(const Case& one, const Result& result) {
  const Backend& backend = one.setup->backend;
  const double signal = seconds_of(one, result.outcomes[0].scores[0].frames * one.trials());
  return fmt::format("The {} engine took {:.3g} s on the {} in {}: {:.{}f} times real time.",
                     backend.engine_name(), result.seconds,
                     backend.kernel || backend.device == "cpu" ? "CPU" : "GPU",
                     one.experiment.precision, signal / result.seconds,
                     signal < 10 * result.seconds ? 2 : 0);
}

std::string scoring_span(const Case& one, const Outcome& outcome) {
  const Index from = outcome.layout.scored_from;
  return (from == 0 ? "Over the whole run"
                    : fmt::format("From {:.4g} s on", seconds_of(one, from))) +
         (one.trials() > 1 ? fmt::format(", averaged over {}", counted(one.trials(), "trial"))
                           : "");
}

void add_echo_findings(const Case& one, const Outcome& outcome, std::vector<std::string>& lines) {
  const std::string settles = has_learnt(outcome) ? fmt::format(" It settles in {:.3g} s.",
                                                                convergence_seconds(one, outcome))
                                                  : "";
  const Energies scored = outcome.pooled().scored;
  if (one.setup->scene.has_clean) {
    lines.push_back(fmt::format("{}: ERLE {:.2f} dB, SNR from {:.2f} to {:.2f} dB, MSE {:.3g}.{}",
                                scoring_span(one, outcome), scored.erle_db(), scored.snr_in_db(),
                                scored.snr_out_db(), scored.mse(), settles));
  } else {
    lines.push_back(fmt::format("{}: the output's mean square is {:.3g}.{}",
                                scoring_span(one, outcome), scored.mse(), settles));
    lines.emplace_back(
        "Without --clean only the fall in power is known. It is the ERLE while the echo is alone, "
        "and less "
        "when the wanted signal is there too. SNR, and harm to that signal, cannot be known.");
  }
  if (one.latency() > 0)
    lines.push_back(
        fmt::format("Latency, if it ran live: {:.0f} ms.", 1000 * seconds_of(one, one.latency())));
}

void add_control_findings(const Case& one, const Outcome& outcome,
                          std::vector<std::string>& lines) {
  const Score pooled = outcome.pooled();
  if (outcome.layout.scored_from > 0)
    lines.push_back(
        fmt::format("{}: {:.2f} dB.", scoring_span(one, outcome), pooled.scored.reduction_db()));
  if (std::abs(pooled.last.reduction_db()) < 0.2 && one.takes_step()) {
    lines.emplace_back(
        "It learnt next to nothing. Check the sign and the delay of the secondary-path estimate, "
        "that the taps "
        "reach past the primary path's delay, and the step.");
  }
}

void add_single_findings(const Result& result, std::vector<std::string>& lines) {
  const Case& one = result.cases[0];
  const Outcome& outcome = result.outcomes[0];
  const double last = outcome.pooled().last.reduction_db();
  if (outcome.sound_trials() > 0) {
    lines.push_back(fmt::format(
        "Reduction: {:.2f} dB over the whole run, and {:.2f} dB in its last {:.3g} s{}.",
        outcome.pooled().whole.reduction_db(), last,
        seconds_of(one, outcome.layout.frames - outcome.layout.last_from),
        one.trials() > 1
            ? fmt::format(", averaged over {}", counted(outcome.sound_trials(), "trial"))
            : ""));
    if (last < -1)
      lines.emplace_back(
          one.takes_step()
              ? "The run ends louder than it would with no filter. Try a smaller --step."
              : "The run ends louder than it would with no filter.");
    if (one.experiment.job == "cancel") {
      add_echo_findings(one, outcome, lines);
    } else {
      add_control_findings(one, outcome, lines);
    }
  }
  if (one.takes_step()) {
    lines.push_back(one.step_was_searched
                        ? fmt::format("Step: {:g}, found by trial runs in {:.2g} s.", one.step(),
                                      one.search_seconds)
                        : fmt::format("Step: {:g}.", one.step()));
  }
  lines.push_back(timing(one, result));
}

}  // namespace

Table inputs_table(const std::vector<Case>& cases) {
  Table table{"Inputs", {}, {}, 3};
  for (const Case& one : cases) {
    for (const InputLine& line : one.inputs->lines)
      add_once(table.rows, {line.role, line.name, line.shape});
  }
  return table;
}

std::vector<std::string> notes(const std::vector<Case>& cases) {
  std::vector<std::string> all;
  for (const Case& one : cases) {
    for (const std::string& note : one.notes) add_once(all, note);
  }
  return all;
}

std::string describe_filter(const Case& one) {
  const FilterSpec& filter = one.setup->filter;
  Row parts{filter.model.name(), (filter.eps ? "normalised " : "") + filter.loss.name() + " loss"};
  for (const auto& regularizer : filter.regularizers) parts.push_back(regularizer.name());
  parts.push_back(filter.frozen ? "frozen" : filter.optimizer.name());
  if (filter.schedule) parts.push_back(filter.schedule->name() + " schedule");
  return fmt::format("{} ({}); {} x {} x {}, {}, block {}", one.experiment.algorithm,
                     fmt::join(parts, ", "), counted(filter.references, "reference"),
                     counted(filter.sources(), "source"), counted(filter.mics(), "mic"),
                     counted(filter.taps, "tap"), filter.block);
}

Table results_table(const Result& result, Index most_rows) {
  return result.detail ? seconds_table(result.cases[0], result.outcomes[0], most_rows)
                       : ranked_table(result, most_rows);
}

std::vector<std::string> findings(const Result& result) {
  std::vector<std::string> lines;
  if (result.detail) {
    add_single_findings(result, lines);
  } else {
    lines.push_back(fmt::format("{}: {} cases took {:.3g} s.",
                                scoring_span(result.cases[0], result.outcomes[0]),
                                result.cases.size(), result.seconds));
  }
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const auto& engines = result.outcomes[index].engines;
    if (!engines) continue;
    lines.push_back(
        fmt::format("{}: the largest difference is {:.1e} of the peak error. The kernel is {:.0f}x "
                    "as fast as autograd "
                    "({:.3g} s against {:.3g} s).",
                    result.detail ? "Both engines" : result.cases[index].name, engines->difference,
                    engines->autograd_seconds / engines->kernel_seconds, engines->kernel_seconds,
                    engines->autograd_seconds));
  }
  return lines;
}

std::string divergence_message(const Result& result) {
  if (!result.detail) return "Every case diverged. Try smaller steps, or leave --step out.";
  const Case& one = result.cases[0];
  const Outcome& outcome = result.outcomes[0];
  const std::string subject =
      one.trials() == 1 ? "The run diverged"
                        : fmt::format("{} of {} trials diverged, the first",
                                      one.trials() - outcome.sound_trials(), one.trials());
  const Index frames = outcome.first_diverged()->frames;
  const std::string when = one.setup->training.epochs > 0 && frames < one.setup->filter.taps
                               ? "in its epochs"
                               : fmt::format("at {:.3g} s", seconds_of(one, frames));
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

Table curve_table(const Result& result) {
  Table table{"", {"seconds", "reduction_db", "disturbance_power", "error_power", "spread_db"}};
  const bool has_clean =
      std::ranges::any_of(result.cases, [](const Case& one) { return one.setup->scene.has_clean; });
  if (has_clean) table.header.insert(table.header.end(), {"erle_db", "snr_out_db", "mse"});
  if (!result.detail) table.header.insert(table.header.begin(), "case");
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const Outcome& outcome = result.outcomes[index];
    for (Index point = 0; point < std::ssize(outcome.curve); ++point) {
      const Energies& sums = outcome.curve[point];
      Row& row = table.rows.emplace_back();
      if (!result.detail) row.push_back(result.cases[index].name);
      std::vector values{point_seconds(result.cases[index], outcome, point), sums.reduction_db(),
                         sums.disturbance / sums.samples, sums.error / sums.samples,
                         outcome.spread_db(point)};
      if (has_clean) values.insert(values.end(), {sums.erle_db(), sums.snr_out_db(), sums.mse()});
      for (const double value : values) row.push_back(fmt::format("{:.7g}", value));
    }
  }
  return table;
}

Table trials_table(const Result& result) {
  const std::vector<const Setting*> varying =
      varying_settings({result.cases.begin(), result.cases.end()});
  const std::vector<Metric> shown = all_metrics(result);
  Table table{"", {"case"}};
  for (const Setting* setting : varying) table.header.push_back(setting->name);
  table.header.insert(table.header.end(), {"trial", "diverged", "samples"});
  for (const Metric& metric : shown) table.header.push_back(metric.key);
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const Case& one = result.cases[index];
    for (const Score& score : result.outcomes[index].scores) {
      Row& row = table.rows.emplace_back(Row{one.name});
      for (const Setting* setting : varying) row.push_back(setting->get(one.experiment));
      row.insert(row.end(), {std::to_string(score.trial), score.diverged ? "true" : "false",
                             std::to_string(score.frames)});
      for (const Metric& metric : shown)
        row.push_back(score.diverged ? "" : exact(metric.of(score)));
    }
  }
  return table;
}

}  // namespace antiphase::report
