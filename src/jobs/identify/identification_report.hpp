#pragma once

#include "jobs/identify/identification.hpp"
#include "report/folder.hpp"
#include "report/table.hpp"

namespace antiphase::report {

/// Each microphone's residual, and the delay of each source to it.
Table identification_table(const Identification& found);
std::vector<std::string> identification_findings(const Identification& found);

/// Writes paths.mat, summary.json, the plots and the page.
void write_identification(const Inputs& inputs, const Identification& found,
                          const ResultFolder& folder);

}  // namespace antiphase::report
