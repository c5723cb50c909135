#pragma once

#include <string_view>

#include "io/columns.hpp"

namespace antiphase::io {

/// Parses numbers parted by commas, semicolons, tabs, bars or spaces, with decimal points or
/// commas. Titles, comments and empty rows are passed over. A bad cell is the fault of its column,
/// so that the other columns can still be used.
Table parse_table(const std::string& name, std::string_view text);

}  // namespace antiphase::io
