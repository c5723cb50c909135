#pragma once

#include "study/study.hpp"

/// A result in sentences, for both the terminal and the page.
namespace antiphase::report {

/// The algorithm, its parts and its sizes.
std::string describe_filter(const Case& one);
/// The headline figures and the timing, in sentences.
std::vector<std::string> findings(const StudyResult& result);
/// When a single case diverged, and what to do.
std::string divergence_message(const StudyResult& result);

/// "Over the whole run", or from when and over how many trials a case is scored.
std::string scoring_span(const Case& one, const Outcome& outcome);

}  // namespace antiphase::report
