#include "report/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/settling.hpp"
#include "report/summary.hpp"
#include "study/plan_file.hpp"

namespace antiphase::report {
namespace {

using Row = std::vector<std::string>;

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

std::string db_text(const Energies& energies) { return fmt::format("{:.1f}", energies.erle_db()); }
std::string exact(double value) { return fmt::format("{}", value); }

std::string metric_text(const Metric& metric, const Score& score) {
  return fmt::format(fmt::runtime(metric.key.ends_with("_db") ? "{:.2f}" : "{:.3g}"),
                     metric.of(score));
}

Table seconds_table(const Case& one, const Outcome& outcome, const Outcome* bound,
                    Index most_rows) {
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
  if (bound != nullptr) {
    table.header.emplace_back("Wiener bound");
    whole.push_back(db_text(bound->pooled().whole));
  }
  const Index stride = ceil_div(std::max<Index>(segments, 1), most_rows);
  for (Index segment = 0; segment < segments; ++segment) {
    if (segment % stride != 0 && segment != segments - 1) continue;
    Row& row = table.rows.emplace_back();
    row.push_back(fmt::format("{:.6g}–{:.6g}", seconds_of(one, segment * outcome.layout.segment),
                              segment_end_seconds(one, outcome, segment)));
    for (Index mic = 0; mic < shown_mics; ++mic)
      row.push_back(db_text(outcome.segments[segment * mics + mic]));
    row.push_back(db_text(segment_total(outcome, segment)));
    if (bound != nullptr)
      row.push_back(segment * mics < std::ssize(bound->segments)
                        ? db_text(segment_total(*bound, segment))
                        : "");
  }
  table.rows.push_back(whole);
  return table;
}

// The metrics of all cases, each once.
std::vector<Metric> all_metrics(const StudyResult& result) {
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
  return fmt::format("{} of {} diverged", one.trials() - outcome.stable_trials(), one.trials());
}

std::string recovery_text(const Settling& settling) {
  if (!settling.change) return {};
  const std::optional<double> seconds = settling.change->recovery_seconds;
  return seconds ? fmt::format("{:.3g}", *seconds) : "never";
}

bool has_bounds(const StudyResult& result) {
  return std::ranges::count(result.bounds, nullptr) < std::ssize(result.bounds);
}

Table ranked_table(const StudyResult& result, Index most_rows) {
  Table table{"Cases, best first", {"rank", "case", "engine", "step"}, {}, 3};
  const std::vector<Metric> shown = all_metrics(result);
  for (const Metric& metric : shown) table.header.push_back(metric.label);
  if (has_bounds(result)) table.header.emplace_back("bound dB");
  std::vector<Settling> settlings(result.cases.size());
  std::ranges::transform(result.cases, result.outcomes, settlings.begin(), Settling::of);
  const bool changes =
      std::ranges::any_of(settlings, [](const Settling& one) { return one.change.has_value(); });
  table.header.emplace_back("settles in s");
  if (changes) table.header.emplace_back("recovers in s");
  table.header.emplace_back("");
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
      row.push_back(outcome.stable_trials() > 0 ? metric_text(metric, outcome.pooled()) : "");
    if (const auto& bound = result.bounds[index]; has_bounds(result))
      row.push_back(bound ? fmt::format("{:.2f}", bound->pooled().scored.erle_db()) : "");
    const Settling& settling = settlings[index];
    row.push_back(settling.learnt ? fmt::format("{:.3g}", settling.seconds) : "");
    if (changes) row.push_back(recovery_text(settling));
    row.push_back(divergence_mark(one, outcome));
    table.rows.push_back(row);
  }
  return table;
}

}  // namespace

Table inputs_table(const std::vector<InputLine>& lines) {
  Table table{"Inputs", {}, {}, 3};
  for (const InputLine& line : lines) table.rows.push_back({line.role, line.name, line.shape});
  return table;
}

Table inputs_table(const std::vector<Case>& cases) {
  std::vector<InputLine> lines;
  for (const Case& one : cases) {
    for (const InputLine& line : one.inputs->lines) add_once(lines, line);
  }
  return inputs_table(lines);
}

std::vector<std::string> notes(const std::vector<Case>& cases) {
  std::vector<std::string> all;
  for (const Case& one : cases) {
    for (const std::string& note : one.notes) add_once(all, note);
  }
  return all;
}

Table results_table(const StudyResult& result, Index most_rows) {
  return result.detail
             ? seconds_table(result.cases[0], result.outcomes[0], result.bounds[0].get(), most_rows)
             : ranked_table(result, most_rows);
}

Table curve_table(const StudyResult& result) {
  Table table{"", {"seconds", "reduction_db", "disturbance_power", "error_power", "spread_db"}};
  const bool has_clean =
      std::ranges::any_of(result.cases, [](const Case& one) { return one.setup->scene.has_clean; });
  if (has_clean) table.header.insert(table.header.end(), {"erle_db", "snr_out_db", "mse"});
  if (has_bounds(result)) table.header.emplace_back("bound_db");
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
      if (const auto& bound = result.bounds[index]; has_bounds(result))
        row.push_back(bound && point < std::ssize(bound->curve)
                          ? fmt::format("{:.7g}", bound->curve[point].erle_db())
                          : "");
    }
  }
  return table;
}

Table trials_table(const StudyResult& result) {
  const std::vector<NamedExperiment> experiments = settled(result.cases);
  const std::vector<const Setting*> varying = varying_settings(experiments);
  const std::vector<Metric> shown = all_metrics(result);
  Table table{"", {"case"}};
  for (const Setting* setting : varying) table.header.push_back(setting->name);
  table.header.insert(table.header.end(), {"trial", "diverged", "samples"});
  for (const Metric& metric : shown) table.header.push_back(metric.key);
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const Case& one = result.cases[index];
    for (const Score& score : result.outcomes[index].scores) {
      Row& row = table.rows.emplace_back(Row{one.name});
      for (const Setting* setting : varying)
        row.push_back(setting->get(experiments[index].experiment));
      row.insert(row.end(), {std::to_string(score.trial), score.diverged ? "true" : "false",
                             std::to_string(score.frames)});
      for (const Metric& metric : shown)
        row.push_back(score.diverged ? "" : exact(metric.of(score)));
    }
  }
  return table;
}

}  // namespace antiphase::report
