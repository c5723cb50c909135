#include "io/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include <regex>
#include "antiphase/core/error.hpp"
#include "core/text.hpp"
#include "io/file.hpp"

namespace antiphase::io {
namespace {

using Cells = std::vector<std::string_view>;
constexpr auto kNone = std::string_view::npos;

// What spreadsheets and loggers put where a number is missing.
bool marks_missing(std::string_view cell) {
  const std::string text = lower(cell);
  return text == "na" || text == "n/a" || text == "null" || text == "none" ||
         std::ranges::any_of(
             std::array{"#n/a", "#div/0", "#value", "#ref", "#num!", "#name?", "#null"},
             [&](const char* error) { return text.starts_with(error); });
}

struct Line {
  std::string_view text;
  Index number;

  bool is_comment() const {
    const std::string_view start = trim(text);
    return (start.starts_with('#') && !marks_missing(start)) || start.starts_with('%');
  }
};

// How pandas writes a missing value in a table of one column.
bool is_quoted_blank(const Line& line) { return trim(line.text) == "\"\""; }

// The lines that hold more than separators.
std::vector<Line> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Line> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const size_t end =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    const std::string_view line = text.substr(0, end);
    if (line.find_first_not_of(" \t,;|\"\x1a") != kNone || is_quoted_blank({line, number}))
      lines.push_back({line, number});
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
  return lines;
}

// A space as separator stands for any run of spaces and tabs.
void split_cells(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  const auto add = [&](std::string_view cell) {
    cell = trim(cell);
    if (separator == ' ' && cell.empty()) return;
    const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    cells.push_back(quoted ? trim(cell.substr(1, cell.size() - 2)) : cell);
  };
  size_t start = 0;
  bool in_quotes = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') in_quotes = !in_quotes;
    if (in_quotes || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    add(line.substr(start, i - start));
    start = i + 1;
  }
  add(line.substr(start));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

Cells cells_of(std::string_view line, char separator) {
  Cells cells;
  split_cells(line, separator, cells);
  return cells;
}

// A number with a decimal point or comma, and a hyphen or a true minus sign.
std::optional<double> cell_number(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  if (cell.ends_with(',')) return std::nullopt;
  std::string text(cell);
  if (text.starts_with("−")) text.replace(0, std::string_view("−").size(), "-");
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

bool is_number(std::string_view cell) { return cell_number(cell).has_value(); }

// Where every line is like "12,5", the comma parts either two integers or one number's digits.
char settle_lone_comma(const std::string& name, std::span<const Line> lines) {
  const Line* header = nullptr;
  const Line* example = nullptr;
  bool decimal = false;
  for (const Line& line : lines) {
    if (!is_number(line.text)) {
      const Cells cells = cells_of(line.text, ',');
      if (cells.size() > 1 && std::ranges::all_of(cells, is_number)) return ',';
      if (example == nullptr) header = &line;
    } else if (const size_t comma = line.text.find(','); comma == kNone) {
      decimal = true;
    } else {
      example = &line;
      const std::string_view fraction = trim(line.text.substr(comma + 1));
      decimal = decimal || trim(line.text).starts_with("-0,") ||
                (fraction.size() > 1 && fraction[0] == '0');
    }
  }
  if (decimal || example == nullptr) return ';';
  if (header != nullptr) return cells_of(header->text, ',').size() > 1 ? ',' : ';';
  refuse(
      "{}, line {}: '{}' is either two columns or a number with a decimal comma. Add a header row.",
      name, example->number, trim(example->text));
}

// The separator that yields the most numbers in a typical line.
char find_separator(const std::string& name, std::span<const Line> lines, const Line& typical) {
  // One column of numbers may stand beside an empty one, as LabVIEW leaves that for time.
  const auto has_tabs = [](const Line& line) { return trim(line.text).find('\t') != kNone; };
  if (typical.text.starts_with('\t') && is_number(typical.text) &&
      std::ranges::any_of(lines, has_tabs))
    return '\t';
  if (typical.text.find(',') != kNone && is_number(typical.text))
    return settle_lone_comma(name, lines);
  const auto numbers = [](const Line& line, char separator) {
    return std::ranges::count_if(cells_of(line.text, separator), is_number);
  };
  const std::string_view separators = ";\t,| ";
  const char best = *std::ranges::max_element(
      separators, {}, [&](char separator) { return numbers(typical, separator); });
  // A file may mix tabs with spaces.
  const auto uses_spaces = [&, full = numbers(typical, best)](const Line& line) {
    return line.text.find(' ') != kNone && numbers(line, '\t') < full &&
           numbers(line, ' ') == full && std::ssize(cells_of(line.text, ' ')) == full;
  };
  return best == '\t' && std::ranges::any_of(lines, uses_spaces) ? ' ' : best;
}

// Of a few lines from the second half, the one with the most numbers: it has no gaps.
const Line& typical_line(std::span<const Line> lines) {
  const auto sample =
      lines.subspan(lines.size() / 2).first(std::min<size_t>(16, (lines.size() + 1) / 2));
  return *std::ranges::max_element(sample, {}, [](const Line& line) {
    std::string spaced(line.is_comment() ? "" : line.text);
    std::ranges::replace_if(
        spaced, [](char c) { return c == ',' || c == ';' || c == '|' || c == '"'; }, ' ');
    return std::ranges::count_if(cells_of(spaced, ' '), is_number);
  });
}

// Such as 0.1+0.2i, (0.1) or 0.1 V, but no date.
bool starts_as_number(std::string_view cell) {
  static const std::regex form(
      R"(^[(\[]?[-+]?([0-9O]*[.,][0-9]+(?![0-9.])|[0-9]+[-+][0-9.]+[ij]))");
  return std::regex_search(std::string(cell.substr(0, 60)), form);
}

// How accountants write a negative number: (0.1) or 0.1-.
bool is_ledger_negative(std::string_view cell) {
  if (cell.starts_with('(') && cell.ends_with(')'))
    return cell.find_first_of(".,") != kNone && is_number(cell.substr(1, cell.size() - 2));
  return cell.ends_with('-') && starts_as_number(cell) &&
         is_number(cell.substr(0, cell.size() - 1));
}

enum class Kind : std::uint8_t { kHeading, kDamaged, kNumbers };

// Judged by the columns that hold numbers in the typical line. Words beside a fraction are damaged
// data, which must not vanish as a header.
Kind kind_of(const Cells& cells, const Cells& typical) {
  if (typical.size() == 1 && cells.size() == 1 && !is_number(cells[0]) &&
      starts_as_number(cells[0]))
    return Kind::kDamaged;
  bool words = false, gaps = false, fractions = false;
  for (size_t i = 0; i < typical.size(); ++i) {
    if (!is_number(typical[i])) continue;
    const std::string_view cell = i < cells.size() ? cells[i] : "";
    const auto number = cell_number(cell);
    if (marks_missing(cell) || is_ledger_negative(cell)) return Kind::kDamaged;
    gaps = gaps || cell.empty();
    words = words || (!number && !cell.empty());
    fractions = fractions || (number && *number != std::round(*number));
  }
  if (words) return fractions ? Kind::kDamaged : Kind::kHeading;
  return gaps ? Kind::kDamaged : Kind::kNumbers;
}

// pandas heads unnamed columns "0,1,2", or ",0,1,2" with an index.
bool is_numbered_header(const Cells& cells, const Cells& typical) {
  const size_t first = !cells.empty() && cells[0].empty() ? 1 : 0;
  for (size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return cells.size() > 1 && std::ranges::any_of(typical, [](std::string_view cell) {
           return cell.find_first_of(".,") != kNone;
         });
}

bool is_label(const Cells& cells, size_t column) {
  return column < cells.size() && !cells[column].empty() && !is_number(cells[column]);
}

size_t first_data_line(std::span<const Line> lines, char separator, const Cells& typical) {
  size_t first = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const Cells cells = cells_of(lines[i].text, separator);
    if (i == 0 && is_numbered_header(cells, typical)) return 1;
    const Kind kind = lines[i].is_comment() ? Kind::kHeading : kind_of(cells, typical);
    const bool timing = kind != Kind::kHeading && is_timing_line(lines[i].text, separator);
    if (kind == Kind::kHeading || (kind == Kind::kDamaged && timing)) first = i + 1;
    // A label before numbers, as in "Samples,200,200", is data unless a heading comes after it.
    const bool labelled = timing || (typical[0].empty() && is_label(cells, 0));
    if (kind == Kind::kNumbers && !labelled) break;
  }
  return first;
}

// The lines just above the data that are as wide as it: names, and perhaps units.
std::vector<Column> columns_under(std::span<const Line> above, char separator, size_t width) {
  std::vector<Column> columns(width);
  for (size_t taken = 0; taken < std::min<size_t>(above.size(), 3); ++taken) {
    const Line& line = above[above.size() - 1 - taken];
    Cells cells = cells_of(line.is_comment() ? trim(line.text).substr(1) : line.text, separator);
    if (cells.size() < width || is_timing_line(line.text, separator)) {
      if (taken > 0) break;
      continue;
    }
    columns.resize(std::max(columns.size(), separator == ' ' ? width : cells.size()));
    if (cells.size() != columns.size()) break;
    for (size_t i = 0; i < cells.size(); ++i) {
      columns[i].headings.emplace(columns[i].headings.begin(), cells[i]);
    }
  }
  return columns;
}

// Some oscilloscopes put the header beside the first rows of data: a column of labels and one of
// their values, both empty further down. These are the columns of such values.
std::vector<size_t> header_columns(const Cells& first_row, const Cells& typical) {
  std::vector<size_t> columns;
  for (size_t i = 1; i < typical.size(); ++i) {
    if (typical[i - 1].empty() && typical[i].empty() && is_label(first_row, i - 1))
      columns.push_back(i);
  }
  return columns;
}

StatedTiming timing_in(std::span<const Line> lines, size_t count, char separator) {
  constexpr size_t kLongestHeader = 1000;
  std::vector<std::string_view> header;
  for (const Line& line : lines.first(std::min({count, lines.size(), kLongestHeader})))
    header.push_back(line.text);
  return stated_timing(header, separator);
}

// What one column has held so far.
struct Seen {
  bool number = false, point = false, comma = false;
};

std::string fault_of(std::string_view cell, const std::optional<double>& number, const Seen& seen) {
  if (cell.empty()) return "is empty";
  if (!number || !std::isfinite(*number))
    return fmt::format("holds '{}', which is no finite number", cell.substr(0, 40));
  if (seen.point && seen.comma)
    return fmt::format("holds '{}', but the column mixes points and commas", cell);
  return {};
}

}  // namespace

Table parse_table(const std::string& name, std::string_view text) {
  if (text.find('\0') != kNone) {
    refuse("{} is not UTF-8 text: it may be UTF-16 or a spreadsheet. Save it as CSV in UTF-8.",
           name);
  }
  std::vector<Line> lines = lines_of(text);
  if (lines.empty()) refuse("{} is empty. Save it again with data in it.", name);
  const Line sample = typical_line(lines);
  const char separator = find_separator(name, lines, sample);
  const Cells typical = cells_of(sample.text, separator);
  if (sample.is_comment() || std::ranges::none_of(typical, is_number)) {
    refuse("{}, line {}: '{}' holds no real numbers. Save one sample a row, in columns.", name,
           sample.number, sample.text.substr(0, 40));
  }
  if (typical.size() > 1) std::erase_if(lines, is_quoted_blank);
  const size_t first = first_data_line(lines, separator, typical);
  const auto data = std::span(lines).subspan(first);

  Table table;
  table.columns = columns_under(std::span(lines).first(first), separator, typical.size());
  const Index width = std::ssize(table.columns);
  const Index rows = std::ssize(data) - std::ranges::count_if(data, &Line::is_comment);
  checked_size(name, {rows, width});
  table.cells = Signal(rows, width);
  std::vector<Seen> seen(width);
  Cells cells;
  Index row = 0;
  for (const Line& line : data) {
    if (line.is_comment()) continue;
    split_cells(line.text, separator, cells);
    // Between spaces a missing cell shifts its neighbours, so no column can be trusted.
    if (std::ssize(cells) > width || (separator == ' ' && std::ssize(cells) < width)) {
      refuse("{}, line {} has {} where the others have {}. Mend or remove that line.", name,
             line.number, counted(std::ssize(cells), "value"), width);
    }
    cells.resize(width);
    for (Index i = 0; i < width; ++i) {
      const auto number = cell_number(cells[i]);
      seen[i] = {seen[i].number || number, seen[i].point || cells[i].find('.') != kNone,
                 seen[i].comma || cells[i].find(',') != kNone};
      table.cells(row, i) = number.value_or(0);
      if (!table.columns[i].fault.empty()) continue;
      if (const std::string fault = fault_of(cells[i], number, seen[i]); !fault.empty()) {
        table.columns[i].fault = fmt::format("line {} {}", line.number, fault);
      }
    }
    ++row;
  }
  // Cells such as "0.5 V" are a signal that cannot be read, which must not be skipped as text. In
  // the first column they are more likely times or labels.
  for (Index i = 0; i < width; ++i) {
    const bool with_unit = i > 0 && i < std::ssize(typical) && starts_as_number(typical[i]);
    table.columns[i].is_text = !seen[i].number && !with_unit;
  }
  constexpr size_t kRowsOfHeaderBeside = 32;
  const auto beside = header_columns(cells_of(data[0].text, separator), typical);
  for (const size_t column : beside) table.columns[column].is_text = true;
  table.timing = timing_in(lines, first + (beside.empty() ? 0 : kRowsOfHeaderBeside), separator);
  return table;
}

}  // namespace antiphase::io
