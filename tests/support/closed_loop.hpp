#pragma once

#include <string>

#include "antiphase/experiment/study.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

/// A problem as the engines take it, with these components.
Setup setup_of(const Problem& problem, const std::string& optimizer = "sgd",
               const std::string& loss = "squared", const std::string& model = "fir");

/// Runs one run to its end.
Solution solve(Setup setup, double step, const Backend& backend);

inline const Backend kKernel64{.kernel = true, .float64 = true};
inline const Backend kAutograd64{.kernel = false, .float64 = true};

/// Runs the plan that these "name=value" settings make; a later one wins, and "|" parts a list.
/// `errors` gets a single case's error signal.
Result run_settings(const std::string& job, const std::vector<std::string>& settings,
                    Signal* errors = nullptr);

/// The first case's reduction in its second second, and at its end.
double second_second_db(const Result& result);
double final_db(const Result& result);

}  // namespace antiphase::test
