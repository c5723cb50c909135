#pragma once

#include <cmath>

namespace antiphase::kernel {

/// A value and its derivative. A formula that is written once for any type gives its own slope when
/// it is given these. At a kink the slope is the one that LibTorch takes.
struct Dual {
  double value = 0, slope = 0;

  Dual(double value = 0, double slope = 0) : value(value), slope(slope) {}

  /// f(x), given f and f′ at x.
  Dual through(double result, double derivative) const { return {result, derivative * slope}; }

  friend Dual operator-(Dual x) { return {-x.value, -x.slope}; }
  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend Dual operator/(Dual a, Dual b) {
    const double quotient = a.value / b.value;
    return {quotient, (a.slope - quotient * b.slope) / b.value};
  }

  friend Dual sign(Dual x) { return x.value > 0 ? 1 : x.value < 0 ? -1 : 0; }
  friend Dual abs(Dual x) { return x * sign(x); }
  friend Dual relu(Dual x) { return x.value > 0 ? x : 0; }
  friend Dual square(Dual x) { return x * x; }
  friend Dual exp(Dual x) { return x.through(std::exp(x.value), std::exp(x.value)); }
  friend Dual expm1(Dual x) { return x.through(std::expm1(x.value), std::exp(x.value)); }
  friend Dual log(Dual x) { return x.through(std::log(x.value), 1 / x.value); }
  friend Dual log1p(Dual x) { return x.through(std::log1p(x.value), 1 / (1 + x.value)); }
  friend Dual sin(Dual x) { return x.through(std::sin(x.value), std::cos(x.value)); }
  friend Dual cos(Dual x) { return x.through(std::cos(x.value), -std::sin(x.value)); }
  friend Dual atan(Dual x) { return x.through(std::atan(x.value), 1 / (1 + x.value * x.value)); }
  friend Dual sinh(Dual x) { return x.through(std::sinh(x.value), std::cosh(x.value)); }
  friend Dual cosh(Dual x) { return x.through(std::cosh(x.value), std::sinh(x.value)); }
  friend Dual tanh(Dual x) {
    const double result = std::tanh(x.value);
    return x.through(result, 1 - result * result);
  }
  friend Dual pow(Dual x, double exponent) {
    if (exponent == 0) return 1;
    const double lower = exponent == 2 ? x.value : std::pow(x.value, exponent - 1);
    return x.through(lower * x.value, exponent * lower);
  }
  friend Dual pow(Dual x, Dual exponent) {
    Dual result = pow(x, exponent.value);
    if (exponent.slope != 0) result.slope += result.value * std::log(x.value) * exponent.slope;
    return result;
  }
  friend Dual clamp(Dual x, double low, double high) {
    return x.value < low ? low : x.value > high ? high : x;
  }
  friend Dual minimum(Dual a, Dual b) {
    return a.value == b.value ? (a + b) / 2 : a.value < b.value ? a : b;
  }
  friend Dual maximum(Dual a, Dual b) { return -minimum(-a, -b); }
};

}  // namespace antiphase::kernel
