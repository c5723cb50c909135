#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// The trimmed parts between separators. Empty text has no parts.
std::vector<std::string> split(std::string_view text, char separator);

/// The number that the whole text spells, in any locale. "nan" and "inf" count as numbers.
std::optional<double> parse_number(std::string_view text);

/// A finite number from `low` to `high`. `what` names the setting in the refusal.
double number_in_range(std::string_view what, std::string_view text, double low, double high);
Index integer_in_range(std::string_view what, std::string_view text, Index low, Index high);
/// The text in lower case, which must be one of `choices`.
std::string one_of(std::string_view what, std::string_view text,
                   const std::vector<std::string>& choices);

/// "Did you mean 'x'?" if a choice is close to the mistyped word, and otherwise the choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

/// "1 tap", "2 taps".
std::string counted(Index count, std::string_view noun);

}  // namespace antiphase
