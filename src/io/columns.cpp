#include "io/columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include <ranges>
#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace antiphase::io {
namespace {

std::string label(const std::vector<Column>& columns, Index index) {
  const auto& headings = columns[index].headings;
  return headings.empty() || headings[0].empty() ? fmt::format("column {}", index + 1)
                                                 : headings[0];
}

std::set<std::string> words_of(const Column& column) {
  std::string text = lower(fmt::format("{}", fmt::join(column.headings, " ")));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < 128 && std::isalpha(c) == 0; }, ' ');
  const auto words = split(text, ' ');
  return {words.begin(), words.end()};
}

// Seconds in one unit of a column whose header calls it time; 0 for any other column.
double time_unit(const Column& column) {
  const auto words = words_of(column);
  const auto has = [&](std::initializer_list<const char*> wanted) {
    return std::ranges::any_of(wanted, [&](const char* word) { return words.contains(word); });
  };
  // A bare "s" is left out: it is as likely to name a secondary path.
  for (const std::string& word : words) {
    if (const double unit = seconds_in(word); unit > 0 && unit != 1) return unit;
  }
  if (has({"sample", "samples", "index"})) return 0;
  return has({"time", "t", "timestamp", "sec", "second", "seconds"}) ? 1 : 0;
}

double off_line(const Signal& cells, Index column, double step, Index row) {
  return cells(row, column) - cells(0, column) - step * static_cast<double>(row);
}

// The mean step of a column that counts time or rows; 0 for a signal.
double axis_step(const Table& table, Index column) {
  const Signal& cells = table.cells;
  const bool named = time_unit(table.columns[column]) > 0;
  // pandas gives its index a blank name.
  const auto& headings = table.columns[column].headings;
  const bool index =
      column == 0 && cells.channels > 1 && headings.size() == 1 && headings[0].empty();
  if (cells.frames < (named || index ? 2 : 8) || !table.columns[column].fault.empty()) return 0;
  const double span = cells(cells.frames - 1, column) - cells(0, column);
  const double step = span / static_cast<double>(cells.frames - 1);
  for (Index row = 1; row < cells.frames; ++row) {
    const bool rises = cells(row, column) >= cells(row - 1, column);
    if (!rises || (!named && std::abs(off_line(cells, column, step, row)) > 0.01 * span)) return 0;
  }
  return step;
}

// Times are rounded when they are saved, which leaves the rate in doubt by the share `doubt`.
// Within that, a rate is most likely one of audio's, or else a round number.
double likely_rate(double rate, double doubt, double rows) {
  std::vector<double> candidates(kAudioRates.begin(), kAudioRates.end());
  std::ranges::sort(candidates, {}, [&](double candidate) { return std::abs(candidate - rate); });
  for (int digits = 1; digits <= 6; ++digits)
    candidates.push_back(*parse_number(fmt::format("{:.{}g}", rate, digits)));
  for (const double candidate : candidates) {
    if (std::abs(candidate - rate) < doubt * rate) return candidate;
  }
  return std::abs(rate - std::round(rate)) < std::round(rate) / rows ? std::round(rate) : rate;
}

void take_rate(const Table& table, Index column, double step, Selection& selection) {
  const double unit = time_unit(table.columns[column]);
  if (selection.rate_is_stated || (unit == 0 && step == std::round(step))) return;  // a row counter
  const Signal& cells = table.cells;
  double wobble = 0;
  for (Index row = 0; row < cells.frames; ++row)
    wobble = std::max(wobble, std::abs(off_line(cells, column, step, row)));
  const auto rows = static_cast<double>(cells.frames);
  selection.rate =
      likely_rate(1 / (step * (unit > 0 ? unit : 1)), 2 * wobble / (step * (rows - 1)), rows);
  selection.rate_is_stated = unit > 0 && step * unit != 1;
}

// A column that is headed as time wins over a rate in the header. So does an unlabelled one where
// the header's interval was rounded, since many rows give more digits.
void take_header_rate(double rate, Selection& selection) {
  if (rate == 0 || selection.rate_is_stated) return;
  // An interval of 1 is what LabVIEW writes for data that has no timing.
  if (rate == 1 && selection.rate > 0) return;
  const bool refined = rate != std::round(rate) && std::abs(selection.rate - rate) < 0.05 * rate;
  if (!refined) selection.rate = rate;
  selection.rate_is_stated = selection.rate_is_in_header = rate != 1;
}

std::vector<Index> columns_named(const std::vector<Column>& columns, const std::string& wanted) {
  std::vector<Index> exact, any_case;
  for (Index index = 0; index < std::ssize(columns); ++index) {
    const auto& headings = columns[index].headings;
    if (std::ranges::count(headings, wanted) > 0) exact.push_back(index);
    if (std::ranges::count(headings, lower(wanted), lower) > 0) any_case.push_back(index);
  }
  return exact.empty() ? any_case : exact;
}

}  // namespace

std::vector<Index> find_columns(const std::string& name, const std::vector<Column>& columns,
                                const std::string& selector) {
  if (selector.empty()) return {};
  std::vector<Index> found;
  // A name may hold a comma itself.
  const bool one_name = !columns_named(columns, selector).empty();
  for (const std::string& item : one_name ? std::vector{selector} : split(selector, ',')) {
    const std::vector<Index> named = columns_named(columns, item);
    const std::vector<std::string> range = split(item, '-');
    if (named.size() > 1) {
      refuse("{} has {} columns named '{}'. Pick one by its number.", name, named.size(), item);
    }
    if (named.size() == 1) {
      found.push_back(named[0]);
    } else if (!range.empty() && range.size() <= 2 && parse_number(range.front()) &&
               parse_number(range.back())) {
      const std::string what = "A column number of " + name;
      const Index first = integer_in_range(what, range.front(), 1, std::ssize(columns));
      const Index last = integer_in_range(what, range.back(), first, std::ssize(columns));
      for (Index number = first; number <= last; ++number) found.push_back(number - 1);
    } else {
      std::vector<std::string> choices;
      choices.reserve(columns.size());
      for (Index index = 0; index < std::ssize(columns); ++index) {
        choices.push_back(columns[index].headings.empty() ? std::to_string(index + 1)
                                                          : label(columns, index));
      }
      refuse("{} has no column '{}'. {}", name, item, suggest(item, choices));
    }
  }
  return found;
}

Selection select_columns(const std::string& name, Table table, const std::string& selector) {
  Selection selection;
  std::vector<Index> picked = find_columns(name, table.columns, selector);
  for (Index column = 0; column < table.cells.channels; ++column) {
    if (const Column& axis = table.columns[column];
        time_unit(axis) > 0 && !axis.is_text && !axis.fault.empty() && column == 0) {
      refuse("{}, {}: {}. Mend it, since the rate comes from this column.", name,
             label(table.columns, column), axis.fault);
    }
    const double step = axis_step(table, column);
    if (step > 0 && std::ranges::count(picked, column) > 0) {
      refuse("{}: {} rises steadily, so it is time and no signal. Pick another column.", name,
             label(table.columns, column));
    }
    if (step > 0) {
      take_rate(table, column, step, selection);
    } else if (selector.empty() && !table.columns[column].is_text) {
      picked.push_back(column);
    }
  }
  take_header_rate(table.timing.rate, selection);
  if (picked.empty()) {
    refuse("{} only rises steadily, so it is a time axis and no signal. Name the signal instead.",
           name);
  }
  for (const Index column : picked) {
    selection.names.push_back(label(table.columns, column));
    if (const std::string& fault = table.columns[column].fault; !fault.empty()) {
      refuse("{0}, {1}: {2}. Mend it, or pick other columns, as in '{0}:NAME,NAME'.", name,
             selection.names.back(), fault);
    }
  }
  const bool all = std::ranges::equal(picked, std::views::iota(Index{0}, table.cells.channels));
  selection.signal = all ? std::move(table.cells) : table.cells.select(picked);
  require_finite(name, selection.signal);
  return selection;
}

bool is_time_axis(const Signal& channel) { return axis_step({channel, {Column()}}, 0) > 0; }

void require_finite(const std::string& name, const Signal& signal, Index first_row) {
  const auto bad = std::ranges::find_if_not(
      signal.values, [](double value) { return std::abs(value) <= limits::kMagnitude; });
  if (bad == signal.values.end()) return;
  const Index at = bad - signal.values.begin();
  refuse(
      "{} holds {} in row {}, channel {}. Samples must be finite and within ±{:g}: mend or remove "
      "it.",
      name, *bad, first_row + at / signal.channels + 1, at % signal.channels + 1,
      limits::kMagnitude);
}

}  // namespace antiphase::io
