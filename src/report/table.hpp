#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace antiphase::report {

/// Rows of text. The first `labels` columns align left, and the rest right.
struct Table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows = {};
  size_t labels = 1;

  std::string text() const;
  std::string html() const;
  std::string csv() const;
};

/// Text made safe for HTML and SVG.
std::string escape_markup(std::string_view text);

/// One CSV line. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace antiphase::report
