#pragma once

#include <string>

#include "study/study.hpp"
#include "support/problem.hpp"

namespace antiphase::test {

/// A problem as the engines take it, with these components.
Setup setup_of(const Problem& problem, const std::string& optimizer = "sgd",
               const std::string& loss = "squared", const std::string& model = "fir");

inline constexpr std::array kEngines{Engine::kKernel, Engine::kCompiled, Engine::kAutograd};

/// Runs one run to its end.
Solution solve(Setup setup, double step, const Backend& backend);

inline const Backend kKernel64{Engine::kKernel, true};
inline const Backend kCompiled64{Engine::kCompiled, true};
inline const Backend kAutograd64{Engine::kAutograd, true};

/// The cases that these "name=value" settings make; a later one wins, and "|" parts a list.
std::vector<Case> cases_of(const std::string& job, const std::vector<std::string>& settings);

/// Keeps a single case's error signal.
struct Recorder : Observer {
  void begin_errors(Index frames) override { signal = signal.slice(0, frames); }
  void errors(const Signal& chunk) override { signal.append(chunk); }

  Signal signal;
};

/// Runs those cases.
StudyResult run_settings(const std::string& job, const std::vector<std::string>& settings,
                         Signal* errors = nullptr);

/// Saves a problem's signals and paths in the working directory, and gives the settings that run
/// it.
std::vector<std::string> settings_of(const Problem& problem,
                                     const std::vector<std::string>& more = {});

/// The first case's reduction in its second second, and at its end.
double second_second_db(const StudyResult& result);
double final_db(const StudyResult& result);

}  // namespace antiphase::test
