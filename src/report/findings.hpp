#pragma once

#include "antiphase/experiment/study.hpp"

/// A result in sentences, for both the terminal and the page.
namespace antiphase::report {

/// The algorithm, its parts and its sizes.
std::string describe_filter(const Case& one);
/// The headline figures and the timing, in sentences.
std::vector<std::string> findings(const Result& result);
/// When a single case diverged, and what to do.
std::string divergence_message(const Result& result);

}  // namespace antiphase::report
