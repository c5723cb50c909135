#pragma once

#include "antiphase/experiment/study.hpp"
#include "report/plot.hpp"

namespace antiphase::report {

/// The plots of a result: one case in detail, or several overlaid.
std::vector<Plot> figures(const Result& result);

}  // namespace antiphase::report
