#include <map>
#include <numbers>

#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"
#include "core/expression.hpp"

namespace antiphase {
namespace {

using torch::Tensor;
using Step = Expression::Step;

// f(x), or `at_zero` with no slope where x is zero. Runs start at zero, where roots, logarithms and
// quotients have no finite slope. Zero is swapped out first, since 0·∞ would come back as NaN.
template <class Function>
Tensor off_zero(const Tensor& x, double at_zero, const Function& function) {
  const Tensor zero = x == 0;
  return torch::where(zero, at_zero, function(x.masked_fill(zero, 1)));
}

Tensor power(const Tensor& base, double exponent) {
  if (exponent >= 1 || exponent == 0) return base.pow(exponent);
  return off_zero(base, 0, [&](const Tensor& x) { return x.pow(exponent); });
}

Tensor logarithm(const Tensor& value) {
  constexpr double kLogOfZero = -87;  // that of the least float32
  return off_zero(value, kLogOfZero, torch::log);
}

Tensor compute(const std::string& name, const Tensor& argument) {
  static const std::map<std::string, Tensor (*)(const Tensor&)> functions{
      {"abs", torch::abs},
      {"square", torch::square},
      {"exp", torch::exp},
      {"log1p", torch::log1p},
      {"sin", torch::sin},
      {"cos", torch::cos},
      {"atan", torch::atan},
      {"sinh", torch::sinh},
      {"cosh", torch::cosh},
      {"tanh", torch::tanh},
      {"sign", torch::sign},
      {"relu", torch::relu},
      {"negate", torch::neg},
      {"log", logarithm},
      {"sqrt", [](const Tensor& x) { return power(x, 0.5); }},
      {"log10", [](const Tensor& x) { return logarithm(x) / std::numbers::ln10; }},
      {"sum", [](const Tensor& x) { return x.sum(-1, true); }},
      {"mean", [](const Tensor& x) { return x.mean(-1, true); }},
      {"norm", [](const Tensor& x) { return x.norm(2, -1, true); }},
      {"min", [](const Tensor& x) { return x.amin(-1, true); }},
      {"max", [](const Tensor& x) { return x.amax(-1, true); }}};
  return functions.at(name)(argument);
}

// `constant` is the value of b, if that is one.
Tensor combine(const std::string& name, const Tensor& a, const Tensor& b,
               std::optional<double> constant) {
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "min") return torch::minimum(a, b);
  if (name == "max") return torch::maximum(a, b);
  if (name == "/") return constant ? a / b : off_zero(b, 0, [&](const Tensor& x) { return a / x; });
  return constant ? power(a, *constant) : off_zero(a, 0, [&](const Tensor& x) { return x.pow(b); });
}

/// A value on the stack: [run, T or 1, entries], or a constant, which is worked out once.
struct Value {
  Tensor tensor;
  std::optional<double> constant = std::nullopt;
};

class TypedLoss final : public Loss, public StateInTensors {
 public:
  TypedLoss(const std::string& text, const LossContext& context)
      : expression_(Expression::parse(text, context.mics, context.sources)),
        constants_(expression_.steps.size()) {
    check(context);
  }

  Tensor forward(const LossInput& input) override {
    const Tensor weights = uses_weights_ ? input.controller.weights().unsqueeze(1) : Tensor();
    const Tensor cost =
        evaluate({input.error, input.output, weights}, [](size_t, const Tensor&) {});
    // A cost of the weights alone has one row, and is paid for each sample.
    return cost.size(1) == input.error.size(1) ? cost.sum() : cost.sum() * input.samples();
  }

  bool needs_output() const override { return expression_.uses("y"); }

  bool depends_on_errors_alone() const override { return !needs_output() && !uses_weights_; }

 private:
  struct Variables {
    Tensor e, y, w;
  };

  template <class Inspect>
  Tensor evaluate(const Variables& variables, const Inspect& inspect) const {
    std::vector<Value> stack;
    for (size_t i = 0; i < expression_.steps.size(); ++i) {
      const Step& step = expression_.steps[i];
      Value result = constants_[i];
      if (!result.constant)
        result.tensor = value_of(step, variables, std::span(stack).last(step.arguments));
      inspect(i, result.tensor);
      stack.resize(stack.size() - step.arguments);
      stack.push_back(constants_[i].constant ? constants_[i] : result);
    }
    return stack.back().tensor;
  }

  static Tensor value_of(const Step& step, const Variables& variables,
                         std::span<const Value> arguments) {
    if (arguments.size() == 2)
      return combine(step.name, arguments[0].tensor, arguments[1].tensor, arguments[1].constant);
    if (arguments.size() == 1) return compute(step.name, arguments[0].tensor);
    if (step.name == "number") return torch::full({}, step.value, torch::kFloat64);
    const Tensor& all = step.name == "e"   ? variables.e
                        : step.name == "y" ? variables.y
                                           : variables.w;
    return step.value == 0 ? all : all.narrow(2, static_cast<Index>(step.value) - 1, 1);
  }

  // Tries small values of both signs, to find what would be NaN as soon as the run starts.
  // The first pass also settles the constants.
  void check(const LossContext& context) {
    for (const double probe : {1e-3, -1e-3, 0.0}) {
      const auto filled = [&](Index entries) {
        return torch::full({1, 1, entries}, probe, torch::kFloat64);
      };
      evaluate(
          {filled(context.mics), filled(context.sources), filled(2)},
          [&](size_t i, const Tensor& value) {
            const Step& step = expression_.steps[i];
            const bool constant = step.shape == Expression::Shape::kConstant;
            if (!(constant ? value.abs() < Options::kLargest : ~value.isnan()).all().item<bool>()) {
              expression_.refuse_at(step.position,
                                    constant ? "This is not a finite number."
                                             : "This is not a real number for small values of both "
                                               "signs. Try abs(...) inside it.");
            }
            if (constant && !constants_[i].constant) constants_[i] = {value, value.item<double>()};
          });
    }
    for (Value& value : constants_) {
      if (value.constant) value.tensor = value.tensor.to(context.tensors);
    }
  }

  Expression expression_;
  bool uses_weights_ = expression_.uses("w");
  std::vector<Value> constants_;
};

}  // namespace

LossType typed_loss() {
  return {
      {"typed",
       "Your own cost of one sample. --loss 'sum(abs(e)^1.5) + 0.01*sum(y^2)' is short for this.",
       {{"cost", "sum(e^2)/2", "arithmetic over the errors e, the outputs y and the weights w"}}},
      [](const Options& options, const LossContext& context) -> std::shared_ptr<Loss> {
        return std::make_shared<TypedLoss>(options.text("cost"), context);
      }};
}

}  // namespace antiphase
