#include "report/page.hpp"

#include <fmt/format.h>

#include "report/findings.hpp"
#include "report/fuzzy_report.hpp"
#include "report/tables.hpp"

namespace antiphase::report {
namespace {

constexpr const char* kHead = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Antiphase report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 1320px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.6em; margin-bottom: 0; }
h2, figcaption { font-size: 1.05em; font-weight: 600; margin: 1.4em 0 0.4em; }
p { margin: 0.3em 0; }
.alert { background: #fdece4; border-left: 4px solid #D55E00; padding: 0.6em 1em; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 520px), 1fr)); gap: 0 2em; }
.players { display: flex; flex-wrap: wrap; gap: 0 2em; }
figure { margin: 0; }
svg { width: 100%; height: auto; }
.table, pre { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.9em; border-bottom: 1px solid #e4e4e4; text-align: left; }
.n { text-align: right; }
pre { background: #f6f6f6; padding: 1em; }
</style>
</head>
<body>
)";

std::string element(const char* tag, const std::string& text, const char* attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, escape_markup(text));
}

}  // namespace

std::string paragraphs(const std::vector<std::string>& lines) {
  std::string html;
  for (const std::string& line : lines) html += element("p", line);
  return html;
}

std::string figures_html(const std::vector<Plot>& plots) {
  std::string html = "<div class=\"plots\">\n";
  for (const Plot& plot : plots)
    html += "<figure>" + element("figcaption", plot.title) + plot.svg() + "</figure>\n";
  return html + "</div>\n";
}

std::string whole_page(const char* heading, const std::string& body) {
  return kHead + element("h1", heading) + body + "</body>\n</html>\n";
}

std::string page_html(const StudyResult& result, const std::vector<Plot>& plots,
                      const std::string& players, const std::string& plan) {
  std::string html;
  if (result.detail) html += element("p", describe_filter(result.cases[0]));
  if (result.diverged()) html += element("p", divergence_message(result), " class=\"alert\"");
  html += paragraphs(findings(result)) + inputs_table(result.cases).html() +
          paragraphs(notes(result.cases)) + players;
  const std::string results = results_table(result, 100).html();
  html += result.detail ? figures_html(plots) + results : results + figures_html(plots);
  if (result.detail && !result.detail->fuzzy_systems.empty())
    html += rules_table(result.detail->fuzzy_systems).html();
  return whole_page(result.cases[0].job->title.c_str(),
                    html + element("h2", "Settings") + element("pre", plan));
}

}  // namespace antiphase::report
