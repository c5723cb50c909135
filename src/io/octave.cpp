// Octave's text format. Each value is a "# name:" line, a "# type:" line, more such lines for its
// size, and then its numbers. The values inside a struct or cell follow in the same form.
#include <algorithm>
#include <cmath>
#include <map>

#include "antiphase/core/error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "mat_tree.hpp"

namespace antiphase::io {
namespace {

using Kind = MatNode::Kind;
constexpr auto kNone = std::string_view::npos;

[[noreturn]] void refuse_damaged(const std::string& file, std::string_view variable) {
  refuse("{} is cut off or damaged at the variable '{}'. Save or copy it again.", file, variable);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return trim(line);
}

bool is_remark(std::string_view line) { return line.starts_with('#') || line.starts_with('%'); }

// The key and the value of "# key: value". Any other line has an empty key.
std::pair<std::string_view, std::string_view> keyword_of(std::string_view line) {
  const size_t colon = is_remark(line) ? line.find(':') : kNone;
  if (colon == kNone) return {};
  return {trim(line.substr(1, colon - 1)), trim(line.substr(colon + 1))};
}

// What is no number, such as Octave's NA, becomes NaN and is refused with its row later.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  while (!text.empty()) {
    for (std::string_view line = take_line(text); !line.empty() && !is_remark(line);) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t"));
      numbers.push_back(parse_number(word).value_or(NAN));
      line = trim(line.substr(word.size()));
    }
  }
  return numbers;
}

// One value, without those inside it.
struct Entry {
  std::string_view name, type;
  std::map<std::string_view, Index> counts;
  /// Its shape, if it is given as "ndims" and a line of lengths. The numbers are then column-major.
  std::vector<Index> dimensions;
  std::string_view numbers;

  bool is(std::string_view word) const { return type.find(word) != kNone; }
  Index count(std::string_view key, Index otherwise) const {
    return counts.contains(key) ? counts.at(key) : otherwise;
  }
  bool is_diagonal() const { return is("diagonal") && dimensions.empty(); }
  std::vector<Index> shape() const {
    return dimensions.empty() ? std::vector{count("rows", 1), count("columns", 1)} : dimensions;
  }
  /// Stops growing past the limit of an array, so that it cannot overflow.
  Index size() const {
    Index product = 1;
    for (const Index length : shape())
      product = std::min(product * length, limits::kArrayValues + 1);
    return product;
  }
};

class OctaveParser {
 public:
  OctaveParser(std::string file, std::string_view text) : file_(std::move(file)), rest_(text) {}

  MatNode parse() {
    while (!at_next_value()) take_line(rest_);
    MatNode root;
    while (!rest_.empty()) root.children.push_back(read_value(0));
    return root;
  }

 private:
  bool at_next_value() const {
    std::string_view ahead = rest_;
    return ahead.empty() || keyword_of(take_line(ahead)).first == "name";
  }

  Index checked_count(const Entry& entry, double count) const {
    const bool plausible = count >= 0 && count <= static_cast<double>(Index{1} << 32);
    if (!plausible) refuse_damaged(file_, entry.name);
    return static_cast<Index>(count);
  }

  // A string is skipped by its length, since it may hold lines that look like keywords.
  void skip_characters(Index count) { rest_.remove_prefix(std::min(std::ssize(rest_), count)); }

  Entry read_entry() {
    Entry entry;
    entry.name = keyword_of(take_line(rest_)).second;
    std::string_view numbers = rest_;
    while (!at_next_value()) {
      const auto [key, value] = keyword_of(take_line(rest_));
      if (key == "type") {
        entry.type = value.starts_with("global ") ? value.substr(7) : value;
      } else if (key == "ndims") {
        for (const double length : numbers_in(take_line(rest_)))
          entry.dimensions.push_back(checked_count(entry, length));
        if (entry.is("string")) skip_characters(entry.size());
      } else if (key == "rows" || key == "columns" || key == "length") {
        entry.counts[key] = checked_count(entry, parse_number(value).value_or(-1));
        if (key == "length" && entry.is("string")) skip_characters(entry.counts[key]);
      } else {
        continue;
      }
      numbers = rest_;
    }
    entry.numbers = numbers.substr(0, numbers.size() - rest_.size());
    // Octave ends every line, so a last line without its end has lost digits.
    if (entry.type.empty() || (!entry.numbers.empty() && !entry.numbers.ends_with('\n')))
      refuse_damaged(file_, entry.name);
    return entry;
  }

  MatNode read_value(int depth) {
    const Entry entry = read_entry();
    if (depth > kMostMatDepth)
      refuse("{} nests structs or cells more than {} deep. Save the array alone.", file_,
             kMostMatDepth);
    MatNode node{std::string(entry.name), Kind::kOther, entry.shape()};
    // Objects and function handles hold values too, which are passed over.
    const Index inside = entry.type == "cell" ? entry.size()
                         : entry.is("string") ? 0
                                              : entry.count("length", 0);
    std::vector<MatNode> children;
    for (Index i = 0; i < inside; ++i) {
      if (rest_.empty()) refuse_damaged(file_, entry.name);
      children.push_back(read_value(depth + 1));
    }
    if (entry.type == "cell" || entry.type == "scalar struct") {
      node.kind = entry.type == "cell" ? Kind::kCell : Kind::kStruct;
      node.children = std::move(children);
    } else if (entry.type == "struct") {
      gather_elements(entry, std::move(children), node);
    } else if (entry.is("complex")) {
      node.kind = Kind::kComplex;
    } else if (entry.is("range")) {
      describe_range(entry, node);
    } else if ((entry.is("matrix") || entry.is("scalar") || entry.type == "bool") &&
               !entry.is("sparse") && !entry.is("permutation")) {
      describe_numbers(entry, node);
    }
    return node;
  }

  // A struct array is stored as one cell for each field.
  void gather_elements(const Entry& entry, std::vector<MatNode> fields, MatNode& node) const {
    node.kind = Kind::kStructArray;
    for (MatNode& field : fields) {
      if (field.kind != Kind::kCell || field.shape != node.shape) refuse_damaged(file_, entry.name);
      node.children.resize(field.children.size());
      for (size_t i = 0; i < field.children.size(); ++i)
        node.children[i].children.emplace_back(std::move(field.children[i])).name = field.name;
    }
    if (node.children.size() != 1) return;
    node.kind = Kind::kStruct;
    node.children = std::vector(node.children[0].children);
  }

  // A range such as 0:0.1:1 is stored as its start, limit and increment.
  void describe_range(const Entry& entry, MatNode& node) const {
    constexpr double kRounding = 1e-9;  // of one increment
    const std::vector<double> range = numbers_in(entry.numbers);
    if (range.size() < 3) refuse_damaged(file_, entry.name);
    // With no increment, the second number is the length.
    const double length =
        range[2] == 0 ? range[1] : std::floor((range[1] - range[0]) / range[2] + kRounding) + 1;
    node.kind = Kind::kNumbers;
    node.shape = {1, checked_count(entry, std::max(length, 0.0))};
    node.read = [range](Index size) {
      std::vector<double> values(size);
      for (Index i = 0; i < size; ++i) values[i] = range[0] + static_cast<double>(i) * range[2];
      return values;
    };
  }

  static std::vector<double> stored_numbers(const std::string& file, const Entry& entry) {
    std::vector<double> values = numbers_in(entry.numbers);
    if (std::ssize(values) !=
        (entry.is_diagonal() ? std::ranges::min(entry.shape()) : entry.size()))
      refuse_damaged(file, entry.name);
    return values;
  }

  void describe_numbers(const Entry& entry, MatNode& node) const {
    // The last value is the one that a cut shortens, so it is counted even if it is not wanted.
    if (rest_.empty()) stored_numbers(file_, entry);
    node.kind = Kind::kNumbers;
    node.read = [file = file_, entry](Index size) {
      std::vector<double> values = stored_numbers(file, entry);
      if (!entry.dimensions.empty()) return values;
      const std::vector<Index> shape = entry.shape();
      if (!entry.is_diagonal())
        return from_column_major({{shape[1], shape[0]}, std::move(values)}).values;
      std::vector<double> full(size);
      for (Index i = 0; i < std::ssize(values); ++i) full[i * shape[0] + i] = values[i];
      return full;
    };
  }

  std::string file_;
  std::string_view rest_;
};

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace

bool is_octave_text(std::string_view start) {
  for (start = without_mark(start); !start.empty();) {
    const std::string_view line = take_line(start);
    if (!line.empty() && !is_remark(line)) return false;
    if (keyword_of(line).first != "name") continue;
    // A table's own comments may use these two keys as well, so the type must be one of Octave's.
    const auto [key, type] = keyword_of(take_line(start));
    return key == "type" &&
           std::ranges::any_of(
               std::initializer_list<const char*>{"matrix", "scalar", "struct", "cell", "string",
                                                  "range", "bool", "function handle", "class"},
               [&](const char* word) { return type.ends_with(word); });
  }
  return false;
}

MatNode parse_octave_text(const std::string& file, std::string_view text) {
  return OctaveParser(file, without_mark(text)).parse();
}

}  // namespace antiphase::io
