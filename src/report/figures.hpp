#pragma once

#include "report/plot.hpp"
#include "study/study.hpp"

namespace antiphase::report {

/// The plots of a result: one case in detail, or several overlaid.
std::vector<Plot> figures(const StudyResult& result);

}  // namespace antiphase::report
