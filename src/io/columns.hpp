#pragma once

#include <string>
#include <vector>

#include "antiphase/core/types.hpp"
#include "io/timing.hpp"

/// Which columns of a table or array are signals, and which only count time.
namespace antiphase::io {

struct Column {
  /// The cells above the numbers: a name, and perhaps a unit below it.
  std::vector<std::string> headings;
  /// Why it cannot be used, such as "line 7 is empty". Empty if it can.
  std::string fault;
  /// Labels or dates, with no number at all.
  bool is_text = false;
};

struct Table {
  Signal cells;
  std::vector<Column> columns;
  StatedTiming timing = {};
};

struct Selection {
  Signal signal;
  /// "RESP", or "column 2" where there is no header.
  std::vector<std::string> names;
  /// The rate that a time column or the header implies, or 0.
  double rate = 0;
  /// Whether the header states the rate, or calls the column time. Otherwise it is only a guess.
  bool rate_is_stated = false;
  /// Whether it is a line of the header that states it.
  bool rate_is_in_header = false;
};

/// The columns that `selector` lists by name, by number from 1, or as a range such as "2-6".
/// An empty selector takes all but time, index and text columns.
Selection select_columns(const std::string& name, Table table, const std::string& selector);

/// The indices from 0 that `selector` lists.
std::vector<Index> find_columns(const std::string& name, const std::vector<Column>& columns,
                                const std::string& selector);

/// Whether one channel rises along a straight line.
bool is_time_axis(const Signal& channel);

/// Refuses NaN, infinity and absurd magnitudes, naming the row. `first_row` counts from 0.
void require_finite(const std::string& name, const Signal& signal, Index first_row = 0);

}  // namespace antiphase::io
