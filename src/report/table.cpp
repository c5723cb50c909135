#include "report/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"

namespace antiphase::report {
namespace {

bool is_control(char letter) { return static_cast<unsigned char>(letter) < 32; }

size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

std::string csv_cell(std::string cell) {
  if (cell.find_first_of("=+-@\t\r") == 0 && !parse_number(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += is_control(letter) && letter != '\n' ? ' ' : letter;  // XML forbids the others
    }
  }
  return escaped;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::vector<std::string> safe(cells.size());
  std::ranges::transform(cells, safe.begin(), csv_cell);
  return fmt::format("{}\n", fmt::join(safe, ","));
}

std::string Table::text() const {
  std::vector<std::vector<std::string>> all = rows;
  if (!header.empty()) all.insert(all.begin(), header);
  std::vector<size_t> widths;
  for (const auto& row : all) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string out = title.empty() ? "" : title + "\n";
  for (const auto& row : all) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += "  " + (i < labels ? row[i] + padding : padding + row[i]);
    }
    std::ranges::replace_if(line, is_control, ' ');
    out += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return out;
}

std::string Table::html() const {
  const auto row_html = [&](const std::vector<std::string>& row, const char* tag) {
    std::string out = "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      out += fmt::format("<{0}{1}>{2}</{0}>", tag, i < labels ? "" : " class=\"n\"",
                         escape_markup(row[i]));
    }
    return out + "</tr>\n";
  };
  std::string out =
      fmt::format("<h2>{}</h2>\n<div class=\"table\"><table>\n", escape_markup(title));
  if (!header.empty()) out += row_html(header, "th");
  for (const auto& row : rows) out += row_html(row, "td");
  return out + "</table></div>\n";
}

std::string Table::csv() const {
  std::string out = csv_line(header);
  for (const auto& row : rows) out += csv_line(row);
  return out;
}

}  // namespace antiphase::report
