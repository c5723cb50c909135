#include "antiphase/core/options.hpp"

#include <algorithm>
#include <regex>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase {

namespace {

// The commas in a typed loss, as in max(e, 0), part nothing.
std::vector<std::string> split_outside_brackets(std::string_view text) {
  std::vector<std::string> parts;
  std::ptrdiff_t depth = 0;
  for (const std::string& piece : split(text, ',')) {
    depth > 0 ? parts.back().append(", " + piece) : parts.emplace_back(piece);
    depth += std::ranges::count(piece, '(') - std::ranges::count(piece, ')');
  }
  return parts;
}

}  // namespace

// A plus before a name joins two; the one in 1e+3 does not.
std::vector<std::string> component_specs(const std::string& list) {
  if (lower(list) == "none") return {};
  return split(std::regex_replace(list, std::regex(R"(\+ *(?=[A-Za-z]))"), "\n"), '\n');
}

std::string component_name(std::string_view spec) {
  return lower(trim(spec.substr(0, spec.find(':'))));
}

Options::Options(const ComponentInfo& info, std::string_view spec) : name_(info.name) {
  std::vector<std::string> keys;
  for (const OptionInfo& option : info.options) {
    values_[option.name] = option.default_value;
    keys.push_back(option.name);
  }
  const size_t colon = spec.find(':');
  if (colon == std::string_view::npos) return;
  for (const std::string& pair : split_outside_brackets(spec.substr(colon + 1))) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      refuse(
          "'{}' in '{}' is not key=value. Commas part options; slashes part a list, as in 1/2/3.",
          pair, spec);
    }
    const std::string key = lower(trim(pair.substr(0, equals)));
    if (!values_.contains(key)) refuse("{} has no option '{}'. {}", name_, key, suggest(key, keys));
    values_[key] = trim(pair.substr(equals + 1));
  }
}

double Options::number(const std::string& key, double low, double high) const {
  return number_in_range(label(key), text(key), low, high);
}

Index Options::integer(const std::string& key, Index low, Index high) const {
  return integer_in_range(label(key), text(key), low, high);
}

bool Options::flag(const std::string& key) const {
  const std::string value = choice(key, {"true", "false", "1", "0"});
  return value == "true" || value == "1";
}

std::string Options::choice(const std::string& key, const std::vector<std::string>& choices) const {
  return one_of(label(key), text(key), choices);
}

std::vector<std::string> Options::items(const std::string& key) const {
  if (text(key).empty()) refuse("{} needs at least one value.", label(key));
  return split(text(key), '/');
}

std::vector<double> Options::numbers(const std::string& key, double low, double high) const {
  std::vector<double> list;
  for (const auto& item : items(key)) list.push_back(number_in_range(label(key), item, low, high));
  return list;
}

std::vector<Index> Options::integers(const std::string& key, Index low, Index high) const {
  std::vector<Index> list;
  for (const auto& item : items(key)) list.push_back(integer_in_range(label(key), item, low, high));
  return list;
}

std::string Options::spec() const {
  std::string result = name_;
  char separator = ':';
  for (const auto& [key, value] : values_) {
    result += fmt::format("{}{}={}", std::exchange(separator, ','), key, value);
  }
  return result;
}

}  // namespace antiphase
