
#include "antiphase/core/expression.hpp"
#include "antiphase/losses/loss.hpp"
#include "antiphase/losses/loss_type.hpp"
#include "antiphase/losses/typed_rules.hpp"

namespace antiphase {
namespace {

using torch::Tensor;
using Step = Expression::Step;

// Zero is swapped out first, since 0·∞ would come back as NaN.
struct TensorOffZero {
  template <class Function>
  static Tensor apply(const Tensor& x, double at_zero, const Function& function) {
    const Tensor zero = x == 0;
    return torch::where(zero, at_zero, function(x.masked_fill(zero, 1)));
  }
};
using TensorRules = TypedRules<Tensor, TensorOffZero>;

Tensor compute(const std::string& name, const Tensor& x) {
  if (const auto function = TensorRules::pointwise(name)) return function(x);
  if (name == "sum") return x.sum(-1, true);
  if (name == "mean") return x.mean(-1, true);
  if (name == "norm") return x.norm(2, -1, true);
  return name == "min" ? x.amin(-1, true) : x.amax(-1, true);
}

/// A value on the stack: [run, T or 1, entries], or a constant, which is worked out once.
struct Value {
  Tensor tensor;
  std::optional<double> constant = std::nullopt;
};

class TypedLoss final : public Loss {
 public:
  TypedLoss(const std::string& text, const LossContext& context)
      : expression_(Expression::parse(text, context.mics, context.sources)),
        constants_(expression_.steps.size()),
        mics_(context.mics) {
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

  LossSlope slope() const override {
    std::vector<std::optional<double>> constants(constants_.size());
    std::ranges::transform(constants_, constants.begin(), &Value::constant);
    return typed_slope(expression_, constants, mics_);
  }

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
      return TensorRules::combine(TensorRules::symbol(step.name), arguments[0].tensor,
                                  arguments[1].tensor, arguments[1].constant);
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
  Index mics_;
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
