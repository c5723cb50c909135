#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase {

/// Arithmetic over e, y and w as a user typed it, checked and in postfix order.
///
///     sum     = product { ("+" | "-") product }
///     product = signed { ("*" | "/") signed }
///     signed  = ("-" | "+") signed | atom [ ("^" | "**") signed ]
///     atom    = number | "pi" | ("e" | "y") [ "[" integer "]" ] | "w" | name "(" sum [ "," sum ]
///     ")" | "(" sum ")"
struct Expression {
  static constexpr size_t kMostCharacters = 2000;
  static constexpr int kMostNesting = 50;

  /// What a value holds for one sample of one run.
  enum class Shape : std::uint8_t { kConstant, kScalar, kErrors, kOutputs, kWeights };

  struct Step {
    /// "number", a variable, an operator, "negate" or a function.
    std::string name;
    /// How many earlier values it takes.
    int arguments = 0;
    Shape shape = Shape::kConstant;
    /// A number's value, or a variable's channel from 1 (0 for all).
    double value = 0;
    /// Where it stands in the text.
    size_t position = 0;
  };

  std::string text;
  std::vector<Step> steps;

  /// Refuses a mistake, with a caret under it. The result is one number for each sample.
  static Expression parse(std::string_view text, Index mics, Index sources);

  /// The functions of one value that work on each entry.
  static const std::vector<std::string>& pointwise_functions();

  bool uses(std::string_view name) const;
  [[noreturn]] void refuse_at(size_t position, const std::string& problem) const;
};

}  // namespace antiphase
