#include "io/input.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/audio.hpp"
#include "io/mat.hpp"
#include "io/npy.hpp"
#include "io/table.hpp"
#include "mat_tree.hpp"

namespace antiphase::io {
namespace {

Table table_of(const std::string& name, Array array) {
  const std::vector<Index> shape = array.shape;
  std::erase(array.shape, 1);
  if (array.shape.size() > 2) {
    refuse("{} has the shape {}, but a signal is [time, channel]. Save it with two axes.", name,
           fmt::join(shape, "x"));
  }
  Table table;
  table.cells.channels = array.shape.size() == 2 ? array.shape[1] : 1;
  table.cells.frames = std::ssize(array.values) / table.cells.channels;
  table.cells.values = std::move(array.values);
  table.columns.resize(table.cells.channels);
  return table;
}

// One row, or more columns than there can be channels, can only mean that time runs along the rows.
void put_time_down_the_rows(Table& table) {
  Signal& cells = table.cells;
  const bool along =
      cells.frames == 1 || (cells.channels > limits::kChannels && cells.frames < cells.channels);
  const auto plain = [](const Column& column) {
    return column.headings.size() < 2 && column.fault.empty();
  };
  if (!along || !std::ranges::all_of(table.columns, plain)) return;
  std::swap(cells.frames, cells.channels);
  cells.values = from_column_major({{cells.frames, cells.channels}, cells.values}).values;
  table.columns.assign(cells.channels, {});
}

// The columns of a table that `chosen` selects, as a signal called `name`.
SignalFile signal_in(Table table, const InputName& chosen, const std::string& name, Format format,
                     double rate) {
  put_time_down_the_rows(table);
  const double start = table.timing.start;
  Selection selection = select_columns(chosen.file.string(), std::move(table), chosen.selector);
  if (selection.rate_is_stated) rate = selection.rate;
  if (format != Format::kTable) selection.names.clear();
  return {source_of(name, std::move(selection.signal), rate),
          format,
          selection.names,
          selection.rate,
          start,
          selection.rate_is_in_header};
}

SignalFile open_table_or_array(const InputName& input, Format format) {
  std::string name = input.file.string();
  std::string selector = input.selector;
  Table table;
  double rate = 0;
  if (format == Format::kMat) {
    const auto [variable, columns] = input.variable_and_columns();
    selector = columns;
    MatVariable read = read_mat(input.file, variable);
    name = InputName{input.file, variable}.text();
    table = table_of(name, std::move(read.array));
    rate = read.rate;
  } else {
    const std::string bytes = read_file(input.file);
    table =
        format == Format::kNpy ? table_of(name, parse_npy(name, bytes)) : parse_table(name, bytes);
  }
  return signal_in(std::move(table), {name, selector}, input.text(), format, rate);
}

SignalFile open_channels(const InputName& input) {
  Source source = open_audio(input.file);
  if (!input.selector.empty()) {
    source = select_channels(
        source, find_columns(source.name, std::vector<Column>(source.channels), input.selector));
    source.name = input.text();
  }
  return {source, Format::kAudio, {}};
}

SignalFile within_limits(const std::string& name, SignalFile file) {
  if (file.source.channels > limits::kChannels) {
    refuse("{} has {} channels, past the limit of {}. Pick some, as in '{}:1-4'.", name,
           file.source.channels, limits::kChannels, name);
  }
  return file;
}

}  // namespace

InputName InputName::parse(const std::string& text) {
  std::error_code ignored;
  size_t colon = text.size();
  while (colon != std::string::npos && !is_regular_file(Path(text.substr(0, colon)), ignored)) {
    colon = colon == 0 ? std::string::npos : text.rfind(':', colon - 1);
  }
  // A pattern, or a missing file: the selector starts at the first colon after the folders.
  if (colon == std::string::npos) colon = text.find(':', text.rfind('/') + 1);
  if (colon >= text.size()) return {text, ""};
  return {text.substr(0, colon), std::string(trim(text.substr(colon + 1)))};
}

std::pair<std::string, std::string> InputName::variable_and_columns() const {
  if (selector.find_first_not_of("0123456789,- ") == std::string::npos) return {"", selector};
  const size_t colon = selector.find(':');
  return {selector.substr(0, colon), colon == std::string::npos ? "" : selector.substr(colon + 1)};
}

Format format_of(const Path& file) {
  const std::string start = read_start(file);
  const std::string extension = lower(file.extension().string());
  if (start.starts_with("\x93NUMPY") || extension == ".npy") return Format::kNpy;
  if (start.starts_with("MATLAB 5.0") || start.starts_with("MATLAB 7.3") || is_octave_text(start))
    return Format::kMat;
  const bool binary = start.find('\0') < 64;
  if (extension == ".mat" && binary)
    return Format::kMat;  // save -ascii writes text under this name
  if (std::set<std::string>{".csv", ".tsv", ".txt", ".dat"}.contains(extension))
    return Format::kTable;
  return binary || extension == ".wav" || extension == ".mp3" ? Format::kAudio : Format::kTable;
}

SignalFile open_signal(const std::string& name) {
  const InputName input = InputName::parse(name);
  const Format format = format_of(input.file);
  return within_limits(
      name, format == Format::kAudio ? open_channels(input) : open_table_or_array(input, format));
}

SignalFile signal_of(const std::string& name, const Array& array, double rate) {
  return within_limits(name,
                       signal_in(table_of(name, array), {name, ""}, name, Format::kMat, rate));
}

}  // namespace antiphase::io
