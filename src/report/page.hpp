#pragma once

#include "report/plot.hpp"
#include "study/study.hpp"

namespace antiphase::report {

std::string paragraphs(const std::vector<std::string>& lines);
std::string figures_html(const std::vector<Plot>& plots);
std::string whole_page(const char* heading, const std::string& body);

/// report.html: one page that loads nothing else, but for the audio of any `players`. `plan` is the
/// text of the experiment file.
std::string page_html(const StudyResult& result, const std::vector<Plot>& plots,
                      const std::string& players, const std::string& plan);

}  // namespace antiphase::report
