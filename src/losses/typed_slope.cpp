#include <algorithm>
#include <numeric>
#include "antiphase/losses/typed_rules.hpp"

namespace antiphase {
namespace {

using kernel::Dual;
using Shape = Expression::Shape;

struct DualOffZero {
  template <class Function>
  static Dual apply(const Dual& x, double at_zero, const Function& function) {
    return x.value == 0 ? Dual(at_zero) : function(x);
  }
};
using DualRules = TypedRules<Dual, DualOffZero>;

// A value has an entry for each microphone, whose slope is in that microphone's error. The entries
// of a scalar all hold its value. So one pass gives the whole gradient.
using Entries = std::span<Dual>;
using Instruction = std::function<void(Dual* stack, const double* errors)>;

void spread(Entries entries, double value) {
  for (Dual& entry : entries) entry.value = value;
}

void add_up(Entries entries) {
  spread(entries, std::accumulate(entries.begin(), entries.end(), Dual()).value);
}

void average(Entries entries) {
  add_up(entries);
  for (Dual& entry : entries) entry = entry / static_cast<double>(entries.size());
}

void take_norm(Entries entries) {
  for (Dual& entry : entries) entry = square(entry);
  add_up(entries);
  for (Dual& entry : entries) entry = DualRules::power(entry, 0.5);
}

// Ties share the slope.
template <class Order>
void take_extreme(Entries entries) {
  const double extreme = std::ranges::min(entries, Order(), &Dual::value).value;
  const auto ties = static_cast<double>(std::ranges::count(entries, extreme, &Dual::value));
  for (Dual& entry : entries) entry = {extreme, entry.value == extreme ? entry.slope / ties : 0};
}

// `at` is where its first argument and its result lie on the stack.
Instruction instruction_for(const Expression::Step& step, Shape argument,
                            std::optional<double> right, size_t at, size_t mics) {
  if (step.arguments == 0) {
    return [=, only = static_cast<size_t>(step.value)](Dual* stack, const double* errors) {
      for (size_t m = 0; m < mics; ++m)
        stack[at + m] =
            only == 0 ? Dual(errors[m], 1) : Dual(errors[only - 1], m + 1 == only ? 1 : 0);
    };
  }
  if (step.arguments == 2) {
    return [=, symbol = DualRules::symbol(step.name)](Dual* stack, const double*) {
      for (size_t m = at; m < at + mics; ++m)
        stack[m] =
            DualRules::combine(symbol, stack[m], right ? Dual(*right) : stack[m + mics], right);
    };
  }
  const bool scalar = argument == Shape::kScalar;
  if (const auto function =
          DualRules::pointwise(scalar && step.name == "norm" ? "abs" : step.name)) {
    return [=](Dual* stack, const double*) {
      std::transform(stack + at, stack + at + mics, stack + at, function);
    };
  }
  if (scalar) return [](Dual*, const double*) {};
  static const std::map<std::string, void (*)(Entries)> reductions{
      {"sum", add_up},
      {"mean", average},
      {"norm", take_norm},
      {"min", take_extreme<std::less<>>},
      {"max", take_extreme<std::greater<>>}};
  return [=, reduce = reductions.at(step.name)](Dual* stack, const double*) {
    reduce({stack + at, mics});
  };
}

}  // namespace

LossSlope typed_slope(const Expression& expression,
                      const std::vector<std::optional<double>>& constants, Index mics) {
  if (expression.uses("y") || expression.uses("w")) return {};
  std::vector<Instruction> program;
  std::vector<size_t> operands;  // the steps whose values are on the stack
  size_t deepest = 0;
  for (size_t i = 0; i < expression.steps.size(); ++i) {
    const Expression::Step& step = expression.steps[i];
    const std::vector<size_t> taken(operands.end() - step.arguments, operands.end());
    operands.resize(operands.size() - taken.size());
    const size_t at = operands.size() * mics;
    operands.push_back(i);
    deepest = std::max(deepest, operands.size());
    if (constants[i]) continue;

    const auto shape_of = [&](size_t operand) { return expression.steps[operand].shape; };
    if (step.shape == Shape::kErrors && std::ranges::count(taken, Shape::kScalar, shape_of) > 0)
      return {};
    if (taken.size() == 2 && constants[taken[0]])
      program.emplace_back([=, left = *constants[taken[0]]](Dual* stack, const double*) {
        std::fill_n(stack + at, mics, left);
      });
    program.push_back(taken.empty() ? instruction_for(step, {}, {}, at, mics)
                                    : instruction_for(step, shape_of(taken[0]),
                                                      constants[taken.back()], at, mics));
  }
  return [program, stack = std::vector<Dual>(deepest * mics)](std::span<double> errors) mutable {
    for (const Instruction& instruction : program) instruction(stack.data(), errors.data());
    for (size_t m = 0; m < errors.size(); ++m) errors[m] = stack[m].slope;
  };
}

}  // namespace antiphase
