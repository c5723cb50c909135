#include "compile/expr.hpp"

#include <algorithm>

namespace antiphase::compile {
namespace {

using enum Term::Kind;

Expr combined(Term::Kind kind, std::string_view symbol, const Expr& a, const Expr& b) {
  return Expr(Term{kind, std::max(a->type, b->type), {a, b}, symbol});
}

bool are_literals(const Expr& a, const Expr& b) {
  return a->kind == kLiteral && b->kind == kLiteral;
}

// The exponents that costs and their gradients commonly have need no call of pow.
Expr power(const Expr& x, const Expr& exponent) {
  if (exponent.is(0)) return {1, x->type};
  if (exponent.is(1)) return x;
  if (exponent.is(2)) return x * x;
  if (exponent.is(3)) return x * x * x;
  if (exponent.is(0.5)) return call("sqrt", x);
  if (exponent.is(1.5)) return x * call("sqrt", x);
  if (exponent.is(-0.5) || exponent.is(-1) || exponent.is(-2)) return 1 / power(x, -exponent);
  return combined(kCall, "pow", x, exponent);
}

Expr rebuilt(const Term& term, const std::vector<Expr>& a) {
  switch (term.kind) {
    case kCast:
      return cast(a[0], term.type);
    case kNegation:
      return -a[0];
    case kComparison:
      return compare(a[0], term.symbol, a[1]);
    case kSelect:
      return select(a[0], a[1], a[2]);
    case kCall:
      return a.size() == 1 ? call(term.symbol, a[0]) : call(term.symbol, a[0], a[1]);
    default:
      if (term.symbol == "+") return a[0] + a[1];
      if (term.symbol == "-") return a[0] - a[1];
      return term.symbol == "*" ? a[0] * a[1] : a[0] / a[1];
  }
}

}  // namespace

Expr::Expr(double literal, Type type)
    : Expr(Term{.kind = kLiteral, .type = type, .literal = literal}) {}

Expr::Expr(Term term) : term_(std::make_shared<const Term>(std::move(term))) {}

Expr Expr::load(Index access, Type type) {
  return Expr(Term{.kind = kLoad, .type = type, .access = access});
}

bool Expr::is(double literal) const { return term_->kind == kLiteral && term_->literal == literal; }

bool Expr::operator==(const Expr& other) const { return *term_ == *other.term_; }

Expr Expr::with_loads(const std::function<Expr(const Term&)>& replacement) const {
  if (term_->kind == kLiteral) return *this;
  if (term_->kind == kLoad) return replacement(*term_);
  std::vector<Expr> arguments = term_->arguments;
  for (Expr& argument : arguments) argument = argument.with_loads(replacement);
  return rebuilt(*term_, arguments);
}

void Expr::for_each(const std::function<void(const Term&)>& visit) const {
  visit(*term_);
  for (const Expr& argument : term_->arguments) argument.for_each(visit);
}

Expr operator+(const Expr& a, const Expr& b) {
  if (a.is(0) || b.is(0)) return cast(a.is(0) ? b : a, std::max(a->type, b->type));
  if (b->kind == kNegation) return a - b->arguments[0];
  return combined(kArithmetic, "+", a, b);
}

Expr operator-(const Expr& a, const Expr& b) {
  if (are_literals(a, b)) return {a->literal - b->literal, std::max(a->type, b->type)};
  return b.is(0) ? a + b : combined(kArithmetic, "-", a, b);
}

Expr operator*(const Expr& a, const Expr& b) {
  const Type type = std::max(a->type, b->type);
  if (are_literals(a, b)) return {a->literal * b->literal, type};
  if (a.is(1) || b.is(1)) return cast(a.is(1) ? b : a, type);
  if (a.is(-1) || b.is(-1)) return -cast(a.is(-1) ? b : a, type);
  return combined(kArithmetic, "*", a, b);
}

Expr operator/(const Expr& a, const Expr& b) {
  if (are_literals(a, b)) return {a->literal / b->literal, std::max(a->type, b->type)};
  return b.is(1) ? a * b : combined(kArithmetic, "/", a, b);
}

Expr operator-(const Expr& a) {
  if (a->kind == kLiteral) return {-a->literal, a->type};
  return a->kind == kNegation ? a->arguments[0] : Expr(Term{kNegation, a->type, {a}});
}

Expr compare(const Expr& a, std::string_view symbol, const Expr& b) {
  return combined(kComparison, symbol, a, b);
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  Expr test = condition;
  while (test->kind == kCast && test->arguments[0]->kind == kComparison)
    test = Expr(test->arguments[0]);
  if (test->kind != kComparison) test = compare(test, "!=", 0);
  return Expr(Term{kSelect, std::max(if_true->type, if_false->type), {test, if_true, if_false}});
}

Expr cast(const Expr& a, Type type) {
  if (a->type == type) return a;
  if (a->kind == kLiteral) return {a->literal, type};
  // Widening loses nothing, so narrowing again gives the first value back.
  if (a->kind == kCast && type == Type::kFloat) return a->arguments[0];
  return Expr(Term{kCast, type, {a}});
}

Expr call(std::string_view function, const Expr& a) {
  return Expr(Term{kCall, a->type, {a}, function});
}

Expr call(std::string_view function, const Expr& a, const Expr& b) {
  return function == "pow" ? power(a, b) : combined(kCall, function, a, b);
}

}  // namespace antiphase::compile
