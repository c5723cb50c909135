#include "core/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "antiphase/core/error.hpp"

namespace antiphase {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(trim({part.begin(), part.end()}));
  }
  return parts;
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

double number_in_range(std::string_view what, std::string_view text, double low, double high) {
  const auto value = parse_number(text);
  if (!value || !std::isfinite(*value)) refuse("{} must be a number, not '{}'.", what, text);
  if (*value < low) refuse("{} must be at least {}, not {}.", what, low, text);
  if (*value > high) refuse("{} must be at most {}, not {}.", what, high, text);
  return *value;
}

Index integer_in_range(std::string_view what, std::string_view text, Index low, Index high) {
  const double value =
      number_in_range(what, text, static_cast<double>(low), static_cast<double>(high));
  if (value != std::floor(value)) refuse("{} must be a whole number, not {}.", what, text);
  return static_cast<Index>(value);
}

std::string one_of(std::string_view what, std::string_view text,
                   const std::vector<std::string>& choices) {
  std::string choice = lower(trim(text));
  if (std::ranges::find(choices, choice) == choices.end()) {
    refuse("{} cannot be '{}'. {}", what, text, suggest(choice, choices));
  }
  return choice;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "There are none.";
  const auto distance = [&](const std::string& choice) {
    return edit_distance(lower(word), lower(choice));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (2 * distance(nearest) <= word.size()) return fmt::format("Did you mean '{}'?", nearest);
  return fmt::format("Choose from: {}.", fmt::join(choices, ", "));
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace antiphase
