#pragma once

#include "antiphase/experiment/study.hpp"
#include "antiphase/report/table.hpp"

/// A result as tables and sentences, for both the terminal and the page.
namespace antiphase::report {

/// What was read, with shapes, rates and durations.
Table inputs_table(const std::vector<Case>& cases);
/// The distinct notes of all cases.
std::vector<std::string> notes(const std::vector<Case>& cases);
/// "nlms: fir, squared, sgd; 4 references x ...".
std::string describe_filter(const Case& one);

/// Each second and microphone of one case, thinned to about `most_rows`; or all cases, ranked.
Table results_table(const Result& result, Index most_rows);
/// The headline figures and the timing, in sentences.
std::vector<std::string> findings(const Result& result);
/// When a single case diverged, and what to do.
std::string divergence_message(const Result& result);

/// The learning curves, and one row for each trial of each case.
Table curve_table(const Result& result);
Table trials_table(const Result& result);

}  // namespace antiphase::report
