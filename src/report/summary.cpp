#include "report/summary.hpp"

#include "dsp/path_effects.hpp"
#include "report/settling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

namespace antiphase::report {
namespace {

using Json = nlohmann::ordered_json;

void add_breakdown(Json& json, const Outcome& outcome) {
  json["reduction_db_per_mic"] = json["reduction_db_per_second"] = Json::array();
  for (Index mic = 0; mic < outcome.layout.mics; ++mic) {
    json["reduction_db_per_mic"].push_back(mic_total(outcome, mic).reduction_db());
  }
  for (Index segment = 0; segment * outcome.layout.mics < std::ssize(outcome.segments); ++segment) {
    json["reduction_db_per_second"].push_back(segment_total(outcome, segment).reduction_db());
  }
}

void add_settling(Json& json, const Settling& settling) {
  json["convergence_seconds"] = settling.seconds;
  if (!settling.change) return;
  json["change_at_seconds"] = settling.change->at_seconds;
  if (const auto seconds = settling.change->recovery_seconds) json["recovery_seconds"] = *seconds;
}

Json bound_json(const Case& one, const Outcome& bound) {
  Json json;
  for (const Metric& metric : metrics(one)) json[metric.key] = metric.of(bound.pooled());
  add_breakdown(json, bound);
  return json;
}

Json case_json(const StudyResult& result, Index index) {
  const Case& one = result.cases[index];
  const Outcome& outcome = result.outcomes[index];
  const Experiment experiment = one.settled();
  const Setup& setup = *one.setup;
  Json json{{"name", one.name},
            {"algorithm", experiment.algorithm},
            {"model", experiment.model},
            {"loss", experiment.loss},
            {"optimizer", experiment.optimizer},
            {"engine", setup.backend.engine_name()},
            {"device", setup.backend.on_gpu() ? "cuda" : "cpu"},
            {"precision", experiment.precision},
            {"references", setup.filter.references},
            {"sources", setup.filter.sources()},
            {"mics", setup.filter.mics()},
            {"taps", setup.filter.taps},
            {"block", setup.filter.block},
            {"rate", setup.scene.rate},
            {"samples", outcome.scores[0].frames},
            {"trials", one.trials()},
            {"step", one.step()}};
  if (setup.filter.eps) json["eps"] = *setup.filter.eps;
  for (const Metric& metric : metrics(one)) json[metric.key] = metric.of(outcome.pooled());
  add_settling(json, Settling::of(one, outcome));
  json["scored_from_seconds"] = seconds_of(one, outcome.layout.scored_from);
  for (const auto& [key, figure] : one.job->figures(one))
    std::visit([&entry = json[key]](auto value) { entry = value; }, figure);
  json["seconds_per_entry"] = seconds_of(one, outcome.layout.segment);
  add_breakdown(json, outcome);
  if (result.bounds[index]) json["bound"] = bound_json(one, *result.bounds[index]);
  const Score* diverged = outcome.first_diverged();
  json["diverged"] = diverged != nullptr;
  if (diverged != nullptr) {
    json["diverged_trials"] = one.trials() - outcome.stable_trials();
    json["diverged_at_seconds"] = seconds_of(one, diverged->frames);
  }
  json["adapt_seconds"] = outcome.seconds + one.search_seconds;
  json["step_search_seconds"] = one.search_seconds;
  if (const auto& engines = outcome.engines) {
    json["engines"] = {{"largest_difference", engines->difference},
                       {"kernel_seconds", engines->kernel_seconds},
                       {"autograd_seconds", engines->autograd_seconds},
                       {"speed_ratio", engines->autograd_seconds / engines->kernel_seconds}};
  }
  for (const InputLine& line : one.inputs->lines) json["inputs"][line.role] = line.name;
  for (const RemovedOffset& offset : one.inputs->offsets) {
    json["offsets"].push_back({{"input", offset.role},
                               {"channel", offset.channel + 1},
                               {"from_seconds", offset.from_seconds},
                               {"to_seconds", offset.to_seconds},
                               {"offset", offset.level}});
  }
  if (!one.reference_gains.empty()) json["reference_gains"] = one.reference_gains;
  json["notes"] = one.notes;
  return json;
}

}  // namespace

std::vector<Metric> metrics(const Case& one) {
  std::vector<Metric> list{{"reduction_db", "reduction dB",
                            [](const Score& score) { return score.whole.reduction_db(); }}};
  if (one.setup->scene.has_clean) {
    list.insert(
        list.begin(),
        {{"erle_db", "ERLE dB", [](const Score& score) { return score.scored.erle_db(); }},
         {"snr_in_db", "SNR in dB", [](const Score& score) { return score.scored.snr_in_db(); }},
         {"snr_out_db", "SNR out dB", [](const Score& score) { return score.scored.snr_out_db(); }},
         {"mse", "MSE", [](const Score& score) { return score.scored.mse(); }}});
    return list;
  }
  if (one.setup->score_from > 0) {
    list.push_back({"scored_reduction_db", "scored dB",
                    [](const Score& score) { return score.scored.reduction_db(); }});
  }
  list.push_back({"final_reduction_db", "at the end dB",
                  [](const Score& score) { return score.last.reduction_db(); }});
  list.push_back(one.job->last_metric);
  return list;
}

std::vector<Index> ranking(const StudyResult& result) {
  std::map<const Inputs*, size_t> groups;
  std::vector<std::tuple<size_t, double, double>> keys;
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const Outcome& outcome = result.outcomes[index];
    keys.emplace_back(
        groups.try_emplace(result.cases[index].inputs.get(), index).first->second,
        -static_cast<double>(outcome.stable_trials()) / static_cast<double>(outcome.scores.size()),
        -outcome.pooled().scored.erle_db());
  }
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index index) { return keys[index]; });
  return order;
}

double seconds_of(const Case& one, Index frames) {
  return static_cast<double>(frames) / one.setup->scene.rate;
}

double point_seconds(const Case& one, const Outcome& outcome, Index point) {
  const Index start = point * outcome.layout.point;
  return seconds_of(one, start + std::min(start + outcome.layout.point, outcome.layout.frames)) / 2;
}

double segment_end_seconds(const Case& one, const Outcome& outcome, Index segment) {
  const Index frames =
      outcome.stable_trials() > 0 ? outcome.layout.frames : outcome.scores[0].frames;
  return seconds_of(one, std::min((segment + 1) * outcome.layout.segment, frames));
}

Energies segment_total(const Outcome& outcome, Index segment) {
  Energies total;
  for (Index mic = 0; mic < outcome.layout.mics; ++mic)
    total += outcome.segments[segment * outcome.layout.mics + mic];
  return total;
}

Energies mic_total(const Outcome& outcome, Index mic) {
  Energies total;
  for (Index i = mic; i < std::ssize(outcome.segments); i += outcome.layout.mics)
    total += outcome.segments[i];
  return total;
}

std::string mic_name(const Case& one, Index mic) {
  return one.inputs->columns.empty() ? fmt::format("mic {}", mic + 1) : one.inputs->columns[mic];
}

std::string curve_name(const Case& one) {
  return one.setup->scene.has_clean ? "ERLE" : one.job->reduction_name;
}

std::optional<double> estimate_misalignment_db(const StudyResult& result) {
  if (!result.detail || result.detail->estimate.values.empty()) return std::nullopt;
  const Scene& scene = result.cases[0].setup->scene;
  const bool changed =
      scene.later_secondary && result.outcomes[0].scores[0].frames > scene.change_at;
  return misalignment_db(result.detail->estimate,
                         changed ? *scene.later_secondary : scene.secondary);
}

std::string summary_json(const StudyResult& result) {
  Json json{{"format", kSummaryFormat}, {"job", result.cases[0].experiment.job}};
  // A comparison has the figures of its first-ranked case at the top, and all cases below.
  const std::vector<Index> order = ranking(result);
  json.update(case_json(result, order[0]));
  if (result.detail) {
    json["adapt_seconds"] = result.seconds + result.cases[0].search_seconds;
    if (const auto misalignment = estimate_misalignment_db(result))
      json["estimate_misalignment_db"] = *misalignment;
    if (const auto& code = result.exported_c) {
      json["exported_c"] = {{"state_bytes", code->state_bytes},
                            {"table_bytes", code->table_bytes},
                            {"multiplications_per_sample", code->multiplications},
                            {"libm_calls_per_sample", code->libm_calls}};
    }
    if (const Signal& timing = result.detail->echo_timing; timing.frames > 0) {
      json["final_delay_ms"] = timing(timing.frames - 1, 1);
      json["final_drift_ppm"] = timing(timing.frames - 1, 2);
    }
    if (result.working_step) json["working_step"] = *result.working_step;
  } else {
    for (const Index index : order) json["cases"].push_back(case_json(result, index));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace antiphase::report
