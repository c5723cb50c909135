#include "antiphase/core/fuzzy.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase {

double Membership::operator()(MembershipShape shape, double x) const {
  const double u = std::abs((x - centre) / width);
  return shape == MembershipShape::kBell ? 1 / (1 + std::pow(u, 2 * slope)) : std::exp(-u * u / 2);
}

std::pair<double, double> FuzzyInput::range() const {
  std::pair span(initial.at(0).centre, initial.at(0).centre);
  for (const auto* set : {&initial, &memberships}) {
    for (const Membership& membership : *set) {
      span.first = std::min(span.first, membership.centre - 2 * std::abs(membership.width));
      span.second = std::max(span.second, membership.centre + 2 * std::abs(membership.width));
    }
  }
  return span;
}

std::vector<double> FuzzySystem::coefficients(Index rule, Index output) const {
  std::vector<double> row(inputs.size() + 1);
  for (Index i = 0; i < std::ssize(row); ++i) {
    row[i] = consequents.values[(rule * std::ssize(row) + i) * std::ssize(outputs) + output];
  }
  return row;
}

std::vector<Index> FuzzySystem::premise(Index rule) const {
  std::vector<Index> counts(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) counts[i] = std::ssize(inputs[i].memberships);
  return rule_premise(counts, rule);
}

std::vector<Index> rule_premise(const std::vector<Index>& counts, Index rule) {
  std::vector<Index> premise(counts.size());
  for (size_t i = counts.size(); i-- > 0; rule /= counts[i]) premise[i] = rule % counts[i];
  return premise;
}

}  // namespace antiphase
