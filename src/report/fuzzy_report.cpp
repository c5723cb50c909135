#include "report/fuzzy_report.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace antiphase::report {
namespace {

Plot membership_plot(MembershipShape shape, const FuzzyInput& input, size_t number) {
  constexpr int kPoints = 200;
  const auto [low, high] = input.range();
  Plot plot{fmt::format("memberships-{}", number),
            fmt::format("Memberships of {}, before (dashed) and after learning", input.name),
            input.name, "Membership"};
  for (int i = 0; i < std::ssize(input.memberships); ++i) {
    for (const bool before : {true, false}) {
      Series series{.label = before ? "" : fmt::format("mf{}", i + 1),
                    .x = {},
                    .colour = i,
                    .dashed = before};
      for (int point = 0; point <= kPoints; ++point) {
        series.x.push_back(low + (high - low) * point / kPoints);
        series.y.push_back((before ? input.initial : input.memberships)[i](shape, series.x.back()));
      }
      plot.series.push_back(series);
    }
  }
  return plot;
}

std::string consequent_text(const FuzzySystem& system, Index rule, Index output) {
  const std::vector<double> coefficients = system.coefficients(rule, output);
  std::string text = fmt::format("{} = {:.4g}", system.outputs[output], coefficients.back());
  for (size_t i = 0; i < system.inputs.size(); ++i) {
    text += fmt::format(" {} {:.4g}·{}", coefficients[i] < 0 ? "−" : "+", std::abs(coefficients[i]),
                        system.inputs[i].name);
  }
  return text;
}

}  // namespace

std::vector<Plot> membership_plots(const std::vector<FuzzySystem>& systems) {
  std::vector<Plot> plots;
  for (const FuzzySystem& system : systems) {
    for (const FuzzyInput& input : system.inputs) {
      if (plots.size() < kMostMembershipPlots)
        plots.push_back(membership_plot(system.shape, input, plots.size() + 1));
    }
  }
  return plots;
}

Table rules_table(const std::vector<FuzzySystem>& systems) {
  Table table{"Rules", {"rule", "if", "then"}, {}, 3};
  for (const FuzzySystem& system : systems) {
    for (Index rule = 0; rule < system.rules(); ++rule) {
      const std::vector<Index> premise = system.premise(rule);
      std::vector<std::string> conditions(premise.size()), results(system.outputs.size());
      for (size_t i = 0; i < premise.size(); ++i)
        conditions[i] = fmt::format("{} is mf{}", system.inputs[i].name, premise[i] + 1);
      for (Index i = 0; i < std::ssize(results); ++i) results[i] = consequent_text(system, rule, i);
      table.rows.push_back({std::to_string(rule + 1),
                            fmt::format("{}", fmt::join(conditions, " and ")),
                            fmt::format("{}", fmt::join(results, "; "))});
    }
  }
  return table;
}

}  // namespace antiphase::report
