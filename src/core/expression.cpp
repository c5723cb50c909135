#include "core/expression.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numbers>

#include "antiphase/core/error.hpp"
#include "core/text.hpp"

namespace antiphase {
namespace {

using Shape = Expression::Shape;

bool is_vector(Shape shape) { return shape > Shape::kScalar; }
const char* variable_of(Shape shape) {
  return shape == Shape::kErrors ? "e" : shape == Shape::kOutputs ? "y" : "w";
}
bool is_in(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

class Parser {
 public:
  Parser(Expression& expression, Index mics, Index sources)
      : expression_(expression), text_(expression.text), mics_(mics), sources_(sources) {}

  void parse() {
    const Shape shape = sum();
    if (peek() == ')') fail(at_, "This bracket closes nothing.");
    if (at_ < text_.size()) fail(at_, "An operator is missing here, such as + or *.");
    if (shape == Shape::kConstant) fail(0, "The loss does not depend on e, y or w.");
    if (!is_vector(shape)) return;
    // "e^2" can only mean its sum. In "e^2 + sum(w^2)" the second term would count once for each
    // entry.
    if (has_scalar_)
      fail(0, fmt::format("This gives a value for each entry of {}. Put that part in sum(...).",
                          variable_of(shape)));
    emit("sum", 1, Shape::kScalar, 0);
  }

 private:
  [[noreturn]] void fail(size_t position, const std::string& problem) const {
    expression_.refuse_at(position, problem);
  }

  unsigned char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : 0;
  }

  bool accept(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void close(char bracket, size_t opened) {
    if (accept({&bracket, 1})) return;
    if (at_ == text_.size()) fail(opened, "This bracket is never closed.");
    fail(at_, fmt::format("An operator or '{}' is missing here.", bracket));
  }

  Shape emit(const std::string& name, int arguments, Shape shape, size_t position,
             double value = 0) {
    expression_.steps.push_back({name, arguments, shape, value, position});
    has_scalar_ = has_scalar_ || shape == Shape::kScalar;
    return shape;
  }

  Shape combine(const std::string& name, Shape left, Shape right, size_t position) {
    if (is_vector(left) && is_vector(right) && left != right) {
      fail(position, fmt::format("{} and {} have different entries. Take sum(...) of each first.",
                                 variable_of(left), variable_of(right)));
    }
    return emit(name, 2, std::max(left, right), position);
  }

  Shape chain(std::string_view operators, Shape (Parser::*operand)()) {
    Shape left = (this->*operand)();
    while (operators.find(static_cast<char>(peek())) != std::string_view::npos) {
      const size_t position = at_++;
      left = combine({text_[position]}, left, (this->*operand)(), position);
    }
    return left;
  }

  Shape sum() { return chain("+-", &Parser::product); }
  Shape product() { return chain("*/", &Parser::signed_value); }

  // Every way down passes here, so this is where nesting is counted.
  Shape signed_value() {
    peek();
    const size_t start = at_;
    if (++depth_ > Expression::kMostNesting)
      fail(start, fmt::format("The loss is nested more than {} deep.", Expression::kMostNesting));
    Shape shape{};
    if (accept("-")) {
      shape = emit("negate", 1, signed_value(), start);
    } else if (accept("+")) {
      shape = signed_value();
    } else {
      shape = atom();
      peek();
      if (const size_t position = at_; accept("^") || accept("**"))
        shape = combine("^", shape, signed_value(), position);
    }
    --depth_;
    return shape;
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), value);
    if (error != std::errc{} || value > 1e38) fail(at_, "This is no number, or too large a one.");
    at_ = end - text_.begin();
    return value;
  }

  Shape atom() {
    const size_t start = at_;
    if (std::isdigit(peek()) != 0 || peek() == '.')
      return emit("number", 0, Shape::kConstant, start, number());
    if (accept("(")) {
      const Shape shape = sum();
      close(')', start);
      return shape;
    }
    while (at_ < text_.size() && std::isalnum(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    const std::string name(text_.substr(start, at_ - start));
    if (name.empty()) fail(start, "A value is missing here: a number, e, y, w or a function.");
    if (name == "pi") return emit("number", 0, Shape::kConstant, start, std::numbers::pi);
    if (name == "e") return channels(name, Shape::kErrors, mics_, start);
    if (name == "y") return channels(name, Shape::kOutputs, sources_, start);
    if (name == "w") return emit(name, 0, Shape::kWeights, start);
    return call(name, start);
  }

  Shape channels(const std::string& name, Shape shape, Index count, size_t start) {
    if (!accept("[")) return emit(name, 0, shape, start);
    const size_t opened = at_ - 1;
    const double channel = std::isdigit(peek()) != 0 ? number() : 0;
    if (channel < 1 || channel > static_cast<double>(count) ||
        channel != static_cast<double>(static_cast<Index>(channel))) {
      fail(opened + 1, fmt::format("The channels of {} are numbered from 1 to {}.", name, count));
    }
    close(']', opened);
    return emit(name, 0, Shape::kScalar, start, channel);
  }

  Shape call(const std::string& name, size_t start) {
    const std::vector<std::string> reductions{"sum", "mean", "norm", "min", "max"},
        pairs{"min", "max", "pow"};
    std::vector<std::string> known = Expression::pointwise_functions();
    known.insert(known.end(), {"sum", "mean", "norm", "min", "max", "pow"});
    if (!is_in(known, name)) {
      fail(start, peek() == '('
                      ? fmt::format("There is no function '{}'. {}", name, suggest(name, known))
                      : fmt::format("There is no variable '{}'. Use e for the errors, y for the "
                                    "outputs and w for the weights.",
                                    name));
    }
    if (!accept("(")) fail(at_, fmt::format("{0} is a function: write {0}(...).", name));
    const size_t opened = at_ - 1;
    Shape shape = sum();
    if (const size_t comma = at_; accept(",")) {
      if (!is_in(pairs, name)) fail(comma, name + " takes one value.");
      shape = combine(name == "pow" ? "^" : name, shape, sum(), start);
    } else if (name == "pow") {
      fail(at_, "pow takes two values.");
    } else {
      shape =
          emit(name, 1, is_in(reductions, name) ? std::min(shape, Shape::kScalar) : shape, start);
    }
    close(')', opened);
    return shape;
  }

  Expression& expression_;
  std::string_view text_;
  Index mics_, sources_;
  size_t at_ = 0;
  int depth_ = 0;
  bool has_scalar_ = false;
};

}  // namespace

Expression Expression::parse(std::string_view text, Index mics, Index sources) {
  if (text.size() > kMostCharacters)
    refuse("The loss has {} characters, past the limit of {}. Shorten it.", text.size(),
           kMostCharacters);
  Expression expression{std::string(text), {}};
  Parser(expression, mics, sources).parse();
  return expression;
}

const std::vector<std::string>& Expression::pointwise_functions() {
  static const std::vector<std::string> names{"abs",   "sqrt",  "square", "exp",  "log",
                                              "log1p", "log10", "sin",    "cos",  "atan",
                                              "sinh",  "cosh",  "tanh",   "sign", "relu"};
  return names;
}

bool Expression::uses(std::string_view name) const {
  return std::ranges::count(steps, name, &Step::name) > 0;
}

// Only ASCII can come before a mistake, so a byte is a column.
void Expression::refuse_at(size_t position, const std::string& problem) const {
  std::string line = text;
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
  refuse("The loss has a mistake. {}\n  {}\n  {:>{}}", problem, line, '^', position + 1);
}

}  // namespace antiphase
