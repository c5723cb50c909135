#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "antiphase/core/types.hpp"

namespace antiphase::compile {

/// Generated code has two types. It keeps a boolean as a float of 0 or 1, and an integer as a
/// double.
enum class Type : std::uint8_t { kFloat, kDouble };

struct Term;

/// Arithmetic on single numbers, as an immutable tree. Building one simplifies it, but only in ways
/// that let a NaN through.
class Expr {
 public:
  Expr(double literal = 0, Type type = Type::kFloat);
  explicit Expr(Term term);
  /// The value that a statement reads through its access number `access`.
  static Expr load(Index access, Type type);

  const Term* operator->() const { return term_.get(); }
  bool is(double literal) const;
  bool operator==(const Expr& other) const;

  /// This tree with each load replaced by what `replacement` makes of it.
  Expr with_loads(const std::function<Expr(const Term& load)>& replacement) const;
  /// Calls `visit` for every term, as often as the tree uses it.
  void for_each(const std::function<void(const Term&)>& visit) const;

 private:
  std::shared_ptr<const Term> term_;
};

struct Term {
  enum class Kind : std::uint8_t {
    kLiteral,
    kLoad,
    kCast,
    kNegation,
    kArithmetic,
    kComparison,
    kSelect,
    kCall
  };

  Kind kind;
  Type type;
  std::vector<Expr> arguments = {};
  /// An operator of C, or a function of libm.
  std::string_view symbol = {};
  double literal = 0;
  Index access = 0;

  bool operator==(const Term&) const = default;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
/// 1 where `a symbol b` holds, and 0 elsewhere.
Expr compare(const Expr& a, std::string_view symbol, const Expr& b);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
Expr cast(const Expr& a, Type type);
/// `function` is libm's name for doubles. It must be a string literal.
Expr call(std::string_view function, const Expr& a);
Expr call(std::string_view function, const Expr& a, const Expr& b);

}  // namespace antiphase::compile
