#include "compile/c_loops.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace antiphase::compile {
namespace {

using Kind = Statement::Kind;

/// Writes one nest of loops. What the innermost loop does not change is computed ahead of it.
class NestWriter {
 public:
  NestWriter(const Graph& graph, const Dialect& dialect, const Nest& nest, FunctionBodies& bodies)
      : graph_(graph),
        dialect_(dialect),
        nest_(nest),
        sizes_(nest[0].sizes),
        bodies_(bodies),
        code_(bodies.stages[nest[0].stage]) {}

  void write() {
    if (nest_[0].kind == Kind::kSlide) return write_slide(nest_[0].target().buffer);
    const bool reduces = nest_[0].reduces();
    for (size_t i = 0; i < nest_.size(); ++i) add(nest_[i], fmt::format("sum{}", i));

    // A reduction's loops over its results are outside those that it sums over.
    const std::vector<Index>& strides = nest_[0].target().strides;
    const size_t inner = std::max<size_t>(sizes_.size(), 1) - 1;
    const size_t outer = reduces ? std::ranges::find(strides, 0) - strides.begin() : inner;
    for (size_t loop = 0; loop < outer; ++loop) open_loop(loop);
    if (depth_ == 1 && (reduces || !invariants_.empty() || (sizes_.empty() && count_ > 0)))
      open("");
    const Index results_depth = depth_;
    std::ranges::for_each(before_sums_, [&](const std::string& text) { line(text); });
    for (size_t loop = outer; loop < inner; ++loop) open_loop(loop);
    std::ranges::for_each(invariants_, [&](const std::string& text) { line(text); });
    if (!sizes_.empty()) {
      if (dialect_.vectorized && nest_[0].kind != Kind::kMaximum)
        line(reduces ? fmt::format("#pragma omp simd reduction(+:{})", fmt::join(sums_, ","))
                     : "#pragma omp simd");
      open_loop(inner);
    }
    std::ranges::for_each(body_, [&](const std::string& text) { line(text); });
    close_to(results_depth);
    std::ranges::for_each(after_sums_, [&](const std::string& text) { line(text); });
    close_to(1);
  }

 private:
  void line(const std::string& text) { code_ += std::string(2 * depth_, ' ') + text + "\n"; }

  void open(const std::string& head) {
    line(head + "{");
    ++depth_;
  }

  void open_loop(size_t loop) {
    if (sizes_[loop] > 1)
      open(fmt::format("for (int i{0} = 0; i{0} < {1}; ++i{0}) ", loop, sizes_[loop]));
  }

  void close_to(Index depth) {
    while (depth_ > depth) {
      --depth_;
      line("}");
    }
  }

  void write_slide(Index index) {
    const Buffer& buffer = graph_.buffers[index];
    const std::string& array = dialect_.arrays[index];
    line(fmt::format("{}_start += {};", array, buffer.shift));
    open(fmt::format("if ({}_start > {}) ", array, slack_of(buffer)));
    const Index kept = buffer.size - buffer.shift;
    line(dialect_.vectorized
             ? fmt::format("__builtin_memmove({0}, {0} + {0}_start, {1} * sizeof *{0});", array,
                           kept)
             : fmt::format("for (int i = 0; i < {1}; ++i) {0}[i] = {0}[{0}_start + i];", array,
                           kept));
    line(array + "_start = 0;");
    close_to(1);
  }

  std::string element(const Access& access) const {
    const std::string& array = dialect_.arrays[access.buffer];
    std::string index =
        graph_.buffers[access.buffer].role == Buffer::Role::kDelayLine ? array + "_start" : "";
    const auto add_term = [&](Index factor, const std::string& counter) {
      if (factor == 0) return;
      index += factor < 0 ? " - " : index.empty() ? "" : " + ";
      index += counter.empty()         ? std::to_string(factor)
               : std::abs(factor) == 1 ? counter
                                       : fmt::format("{} * {}", std::abs(factor), counter);
    };
    add_term(access.offset, "");
    for (size_t loop = 0; loop < sizes_.size(); ++loop)
      add_term(sizes_[loop] > 1 ? access.strides[loop] : 0, fmt::format("i{}", loop));
    return fmt::format("{}[{}]", array.empty() ? std::to_string(access.buffer) : array,
                       index.empty() ? "0" : index);
  }

  void add(const Statement& statement, const std::string& sum) {
    statement_ = &statement;
    const Index buffer = statement.target().buffer;
    const Type type = graph_.buffers[buffer].type;
    const std::string target = element(statement.target());
    const std::string value = text_of(cast(statement.value, type), type, false);
    if (statement.reduces()) {
      const bool adds = statement.kind == Kind::kSum;
      sums_.push_back(sum);
      before_sums_.push_back(
          fmt::format("{} {} = {};", c_type(type), sum, c_literal(adds ? 0 : -HUGE_VAL, type)));
      body_.push_back(adds ? fmt::format("{} += {};", sum, value)
                           : fmt::format("if ({1} > {0} || {1} != {1}) {0} = {1};", sum,
                                         local(value, type, body_)));
      after_sums_.push_back(fmt::format("{} = {};", target, sum));
    } else if (dialect_.arrays[buffer].empty()) {
      held_[target] = local(
          statement.kind == Kind::kAssign ? value : held_.at(target) + " + " + value, type, body_);
    } else {
      body_.push_back(
          fmt::format("{} {} {};", target, statement.kind == Kind::kAssign ? "=" : "+=", value));
      // What was computed from the old value must not stand in for the new one.
      const std::string array = dialect_.arrays[buffer] + "[";
      std::erase_if(
          locals_, [&](const auto& entry) { return entry.first.find(array) != std::string::npos; });
    }
  }

  std::string local(const std::string& value, Type type, std::vector<std::string>& lines) {
    const auto [entry, is_new] =
        locals_.try_emplace(c_type(type) + value, fmt::format("v{}", count_));
    if (is_new) lines.push_back(fmt::format("const {} v{} = {};", c_type(type), count_++, value));
    return entry->second;
  }

  bool varies(const Expr& expr) const {
    if (expr->kind == Term::Kind::kLoad)
      return sizes_.empty() || statement_->accesses[expr->access].strides.back() != 0;
    return std::ranges::any_of(expr->arguments, [&](const Expr& part) { return varies(part); });
  }

  // `type` is the one that a literal should have. Vectorized code names every value, because a
  // compiler will not vectorize a load or a call that only one side of a choice makes.
  std::string text_of(const Expr& expr, Type type, bool nested, bool hoisted = false) {
    if (expr->kind == Term::Kind::kLiteral) return c_literal(expr->literal, type);
    if (expr->kind == Term::Kind::kLoad) {
      const Access& access = statement_->accesses[expr->access];
      if (dialect_.arrays[access.buffer].empty()) return held_.at(element(access));
    }
    if (!hoisted && !varies(expr))
      return local(text_of(expr, type, false, true), expr->type, invariants_);
    const std::string text = operation(expr, hoisted);
    if (dialect_.vectorized && !hoisted) return local(text, expr->type, body_);
    const bool atomic = expr->kind == Term::Kind::kLoad || expr->kind == Term::Kind::kCall;
    return nested && !atomic ? "(" + text + ")" : text;
  }

  std::string operation(const Expr& expr, bool hoisted) {
    const std::vector<Expr>& parts = expr->arguments;
    const auto part = [&](const Expr& one, Type type) { return text_of(one, type, true, hoisted); };
    const auto test = [&](const Expr& comparison) {
      const std::string left = part(comparison->arguments[0], comparison->type);
      return fmt::format("{} {} {}", left, comparison->symbol,
                         part(comparison->arguments[1], comparison->type));
    };
    const Index rounds = nest_[0].iterations() / (hoisted && !sizes_.empty() ? sizes_.back() : 1);
    const Type type = expr->type;
    switch (expr->kind) {
      case Term::Kind::kLoad:
        return element(statement_->accesses[expr->access]);
      case Term::Kind::kCast:
        return fmt::format("({}){}", c_type(type), part(parts[0], parts[0]->type));
      case Term::Kind::kNegation:
        return "-" + part(parts[0], type);
      case Term::Kind::kComparison:
        return fmt::format("{} ? {} : {}", test(expr), c_literal(1, type), c_literal(0, type));
      case Term::Kind::kSelect: {
        const std::string condition = test(parts[0]), if_true = part(parts[1], type);
        return fmt::format("{} ? {} : {}", condition, if_true, part(parts[2], type));
      }
      case Term::Kind::kCall: {
        const std::string name = fmt::format("{}{}", expr->symbol, type == Type::kFloat ? "f" : "");
        bodies_.functions.insert(name);
        bodies_.function_calls += expr->symbol == "fabs" ? 0 : static_cast<double>(rounds);
        std::vector<std::string> arguments;
        arguments.reserve(parts.size());
        for (const Expr& one : parts) arguments.push_back(text_of(one, type, false, hoisted));
        return fmt::format("{}({})", name, fmt::join(arguments, ", "));
      }
      default: {
        if (expr->symbol == "/" && !hoisted && !sizes_.empty() && !varies(parts[1]))
          return operation(Expr(Term{expr->kind, type, {parts[0], Expr(1, type) / parts[1]}, "*"}),
                           false);
        if (expr->symbol == "*" || expr->symbol == "/")
          bodies_.multiplications += static_cast<double>(rounds);
        // A chain of additions needs no brackets on its left.
        const bool chained = parts[0]->symbol == "+" && expr->symbol == "+";
        const std::string left = text_of(parts[0], type, !chained, hoisted);
        return fmt::format("{} {} {}", left, expr->symbol, part(parts[1], type));
      }
    }
  }

  const Graph& graph_;
  const Dialect& dialect_;
  const Nest& nest_;
  const std::vector<Index>& sizes_;
  FunctionBodies& bodies_;
  std::string& code_;
  const Statement* statement_ = nullptr;
  Index depth_ = 1, count_ = 0;
  std::vector<std::string> sums_, before_sums_, invariants_, body_, after_sums_;
  std::map<std::string, std::string> locals_;  // the names of values, by their text
  std::map<std::string, std::string> held_;    // those of temporaries that need no array
};

}  // namespace

FunctionBodies write_loops(const Graph& graph, const std::vector<Nest>& nests,
                           const Dialect& dialect) {
  FunctionBodies bodies;
  bodies.stages.resize(graph.stages);
  for (const Nest& nest : nests) NestWriter(graph, dialect, nest, bodies).write();
  return bodies;
}

// Moving it back once in 256 steps costs under 1% of reading it in each.
Index slack_of(const Buffer& line) { return std::min(256 * line.shift, line.size); }

const char* c_type(Type type) { return type == Type::kFloat ? "float" : "double"; }

std::string c_literal(double value, Type type) {
  const bool single = type == Type::kFloat;
  if (single) value = static_cast<float>(value);
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "(-INFINITY)";
  std::string text = single ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (single) text += "f";
  return std::signbit(value) ? "(" + text + ")" : text;
}

}  // namespace antiphase::compile
