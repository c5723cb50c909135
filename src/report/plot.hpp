#pragma once

#include <string>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase::report {

/// A line through (x, y), a band from `low` to `high`, or both. A series with no label has no
/// legend. A y that is NaN leaves a gap in the line.
struct Series {
  std::string label;
  std::vector<double> x;
  std::vector<double> y = {};
  std::vector<double> low = {}, high = {};
  /// An index into the palette; by default the series' own.
  int colour = -1;
  bool dashed = false;
  bool markers = false;
};

/// Shades from 0 for white to 1 for black, as [column, row], that fill the axes from the origin.
struct Picture {
  Signal shades;
  double x_end = 0, y_end = 0;
};

struct Plot {
  /// The stem of its SVG file.
  std::string name;
  std::string title, x_label, y_label;
  std::vector<Series> series = {};
  bool log_x = false;
  Picture picture = {};

  /// A self-contained vector figure. The title is left to the caption, as papers want it.
  std::string svg() const;
};

}  // namespace antiphase::report
