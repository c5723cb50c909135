#pragma once

#include "antiphase/core/fuzzy.hpp"
#include "report/plot.hpp"
#include "report/table.hpp"

namespace antiphase::report {

inline constexpr size_t kMostMembershipPlots = 8;

/// Each input's memberships before and after learning.
std::vector<Plot> membership_plots(const std::vector<FuzzySystem>& systems);

/// Every rule, as "if ... then ...".
Table rules_table(const std::vector<FuzzySystem>& systems);

}  // namespace antiphase::report
