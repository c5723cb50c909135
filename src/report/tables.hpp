#pragma once

#include "antiphase/experiment/study.hpp"
#include "report/table.hpp"

/// A result as tables, for the terminal, the page and the CSV files.
namespace antiphase::report {

/// What was read, with shapes, rates and durations.
Table inputs_table(const std::vector<InputLine>& lines);
Table inputs_table(const std::vector<Case>& cases);
/// The distinct notes of all cases.
std::vector<std::string> notes(const std::vector<Case>& cases);

/// Each second and microphone of one case, thinned to about `most_rows`; or all cases, ranked.
Table results_table(const Result& result, Index most_rows);

/// The learning curves, and one row for each trial of each case.
Table curve_table(const Result& result);
Table trials_table(const Result& result);

}  // namespace antiphase::report
