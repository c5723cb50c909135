#pragma once

#include "report/table.hpp"
#include "study/study.hpp"

/// A result as tables, for the terminal, the page and the CSV files.
namespace antiphase::report {

/// What was read, with shapes, rates and durations.
Table inputs_table(const std::vector<InputLine>& lines);
Table inputs_table(const std::vector<Case>& cases);
/// The distinct notes of all cases.
std::vector<std::string> notes(const std::vector<Case>& cases);

/// Each second and microphone of one case, thinned to about `most_rows`; or all cases, ranked.
Table results_table(const StudyResult& result, Index most_rows);

/// The learning curves, and one row for each trial of each case.
Table curve_table(const StudyResult& result);
Table trials_table(const StudyResult& result);

}  // namespace antiphase::report
