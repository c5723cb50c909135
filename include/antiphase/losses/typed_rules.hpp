#pragma once

#include <map>
#include <numbers>
#include <optional>
#include <string>
#include "antiphase/core/expression.hpp"
#include "antiphase/kernel/dual.hpp"
#include "antiphase/losses/loss_type.hpp"

namespace antiphase {

/// The functions and operators of a typed loss, for tensors and for dual numbers.
///
/// Runs start at zero, where roots, logarithms and quotients have no finite slope. So each kind of
/// value has an `OffZero::apply(x, at_zero, f)`: f(x), or `at_zero` with no slope where x is zero.
template <class Value, class OffZero>
struct TypedRules {
  using Function = Value (*)(const Value&);

  static Value power(const Value& base, double exponent) {
    if (exponent >= 1 || exponent == 0) return pow(base, exponent);
    return OffZero::apply(base, 0, [&](const Value& x) { return pow(x, exponent); });
  }

  static Value logarithm(const Value& value) {
    constexpr double kLogOfZero = -87;  // that of the least float32
    return OffZero::apply(value, kLogOfZero, [](const Value& x) { return log(x); });
  }

  /// Null for a function that is taken over the entries.
  static Function pointwise(const std::string& name) {
    static const std::map<std::string, Function> functions{
        {"abs", [](const Value& x) { return abs(x); }},
        {"square", [](const Value& x) { return square(x); }},
        {"exp", [](const Value& x) { return exp(x); }},
        {"log1p", [](const Value& x) { return log1p(x); }},
        {"sin", [](const Value& x) { return sin(x); }},
        {"cos", [](const Value& x) { return cos(x); }},
        {"atan", [](const Value& x) { return atan(x); }},
        {"sinh", [](const Value& x) { return sinh(x); }},
        {"cosh", [](const Value& x) { return cosh(x); }},
        {"tanh", [](const Value& x) { return tanh(x); }},
        {"sign", [](const Value& x) { return sign(x); }},
        {"relu", [](const Value& x) { return relu(x); }},
        {"negate", [](const Value& x) { return -x; }},
        {"sqrt", [](const Value& x) { return power(x, 0.5); }},
        {"log", logarithm},
        {"log10", [](const Value& x) { return logarithm(x) / std::numbers::ln10; }}};
    return functions.contains(name) ? functions.at(name) : nullptr;
  }

  /// An operator, `min` or `max`, as `combine` takes it.
  static char symbol(const std::string& name) {
    return name == "min" ? '<' : name == "max" ? '>' : name[0];
  }

  /// `constant` is the value of b, if that is one.
  static Value combine(char symbol, const Value& a, const Value& b,
                       const std::optional<double>& constant) {
    switch (symbol) {
      case '+':
        return a + b;
      case '-':
        return a - b;
      case '*':
        return a * b;
      case '<':
        return minimum(a, b);
      case '>':
        return maximum(a, b);
      case '/':
        return constant ? a / b : OffZero::apply(b, 0, [&](const Value& x) { return a / x; });
      default:
        return constant ? power(a, *constant)
                        : OffZero::apply(a, 0, [&](const Value& x) { return pow(x, b); });
    }
  }
};

/// The slope of a typed loss, or none if it uses y or w, or mixes each error with a figure of all.
/// `constants` has the value of each step that is constant.
LossSlope typed_slope(const Expression& expression,
                      const std::vector<std::optional<double>>& constants, Index mics);

}  // namespace antiphase
