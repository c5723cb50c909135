// The table of the ATen operations that a compiled step can use.
#include "compile/operations.hpp"

#include <ATen/ExpandUtils.h>

#include <numbers>

namespace antiphase::compile {
namespace {

using Kind = Statement::Kind;
using Op = const Operation&;
using Table = std::map<std::string_view, Lowering>;
using torch::Tensor;

Expr sign_of(const Expr& x) { return compare(x, ">", 0) - compare(x, "<", 0); }
Expr sigmoid_of(const Expr& x) { return 1 / (1 + call("exp", -x)); }
// These keep a NaN in x.
Expr at_least(const Expr& x, const Expr& low) { return select(compare(x, "<", low), low, x); }
Expr at_most(const Expr& x, const Expr& high) { return select(compare(x, ">", high), high, x); }
Expr unless_nan(const Expr& x, const Expr& otherwise) {
  return select(compare(x, "!=", x), x, otherwise);
}
Expr both(const Expr& a, const Expr& b) { return compare(a, "!=", 0) * compare(b, "!=", 0); }
Expr either(const Expr& a, const Expr& b) { return compare(a, "!=", 0) + compare(b, "!=", 0); }

Expr clamped(Op op) {
  const Expr raised = op.has("min") ? at_least(op["self"], op["min"]) : op["self"];
  return op.has("max") ? at_most(raised, op["max"]) : raised;
}

// Bitwise operations are logical ones only on booleans.
Op on_booleans(Op op) {
  if (op.result.scalar_type() != torch::kBool) op.refuse();
  return op;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller's own argument
}

// The slope of a loss that is averaged or summed over its elements.
Expr per_element(Op op, const Expr& slope) {
  const bool mean = op.argument("reduction").toInt() == at::Reduction::Mean;
  return slope * op["grad_output"] / (mean ? static_cast<double>(op.result.numel()) : 1);
}

Expr softplus_of(Op op) {
  const Expr scaled = op["self"] * op["beta"];
  return select(compare(scaled, ">", op["threshold"]), op["self"],
                call("log1p", call("exp", scaled)) / op["beta"]);
}

void add_elementwise(Table& table) {
  const std::map<std::string_view, Expr (*)(Op)> formulas{
      {"copy", [](Op op) { return op["src"]; }},
      {"add", [](Op op) { return op["self"] + op["alpha"] * op["other"]; }},
      {"sub", [](Op op) { return op["self"] - op["alpha"] * op["other"]; }},
      {"rsub", [](Op op) { return op["other"] - op["alpha"] * op["self"]; }},
      {"mul", [](Op op) { return op["self"] * op["other"]; }},
      {"div",
       [](Op op) {
         return op.has("rounding_mode") ? (op.refuse(), Expr()) : op["self"] / op["other"];
       }},
      {"addcmul", [](Op op) { return op["self"] + op["value"] * (op["tensor1"] * op["tensor2"]); }},
      {"addcdiv", [](Op op) { return op["self"] + op["value"] * op["tensor1"] / op["tensor2"]; }},
      {"lerp", [](Op op) { return op["self"] + op["weight"] * (op["end"] - op["self"]); }},
      {"neg", [](Op op) { return -op["self"]; }},
      {"reciprocal", [](Op op) { return 1 / op["self"]; }},
      {"abs", [](Op op) { return call("fabs", op["self"]); }},
      {"round",
       [](Op op) {
         return op.has("decimals") ? (op.refuse(), Expr()) : call("nearbyint", op["self"]);
       }},
      {"rsqrt", [](Op op) { return 1 / call("sqrt", op["self"]); }},
      {"pow", [](Op op) { return call("pow", op["self"], op["exponent"]); }},
      {"atan2", [](Op op) { return call("atan2", op["self"], op["other"]); }},
      {"hypot", [](Op op) { return call("hypot", op["self"], op["other"]); }},
      {"sign", [](Op op) { return sign_of(op["self"]); }},
      {"sgn", [](Op op) { return sign_of(op["self"]); }},

      {"where", [](Op op) { return select(op["condition"], op["self"], op["other"]); }},
      {"masked_fill", [](Op op) { return select(op["mask"], op["value"], op["self"]); }},
      {"maximum", [](Op op) { return unless_nan(op["other"], at_least(op["self"], op["other"])); }},
      {"minimum", [](Op op) { return unless_nan(op["other"], at_most(op["self"], op["other"])); }},
      {"clamp", clamped},
      {"clamp_min", clamped},
      {"clamp_max", clamped},
      {"isnan", [](Op op) { return compare(op["self"], "!=", op["self"]); }},
      {"logical_not", [](Op op) { return compare(op["self"], "==", 0); }},
      {"logical_and", [](Op op) { return both(op["self"], op["other"]); }},
      {"logical_or", [](Op op) { return either(op["self"], op["other"]); }},
      {"bitwise_not", [](Op op) { return compare(on_booleans(op)["self"], "==", 0); }},
      {"bitwise_and", [](Op op) { return both(on_booleans(op)["self"], op["other"]); }},
      {"bitwise_or", [](Op op) { return either(on_booleans(op)["self"], op["other"]); }},

      {"relu", [](Op op) { return at_least(op["self"], 0); }},
      {"threshold_backward",
       [](Op op) {
         return select(compare(op["self"], "<=", op["threshold"]), 0, op["grad_output"]);
       }},
      {"leaky_relu",
       [](Op op) {
         return op["self"] * select(compare(op["self"], ">", 0), 1, op["negative_slope"]);
       }},
      {"leaky_relu_backward",
       [](Op op) {
         return op["grad_output"] * select(compare(op["self"], ">", 0), 1, op["negative_slope"]);
       }},
      {"sigmoid", [](Op op) { return sigmoid_of(op["self"]); }},
      {"sigmoid_backward",
       [](Op op) { return op["grad_output"] * (1 - op["output"]) * op["output"]; }},
      {"tanh_backward",
       [](Op op) { return op["grad_output"] * (1 - op["output"] * op["output"]); }},
      {"silu", [](Op op) { return op["self"] * sigmoid_of(op["self"]); }},
      {"silu_backward",
       [](Op op) {
         return op["grad_output"] * sigmoid_of(op["self"]) *
                (1 + op["self"] * sigmoid_of(-op["self"]));
       }},
      {"softplus", softplus_of},
      {"softplus_backward",
       [](Op op) {
         const Expr scaled = op["self"] * op["beta"];
         return op["grad_output"] *
                select(compare(scaled, ">", op["threshold"]), 1, sigmoid_of(scaled));
       }},
      {"log_sigmoid_forward",
       [](Op op) {
         return at_most(op["self"], 0) - call("log1p", call("exp", -call("fabs", op["self"])));
       }},
      {"log_sigmoid_backward", [](Op op) { return op["grad_output"] * sigmoid_of(-op["self"]); }},
      {"mse_loss_backward", [](Op op) { return per_element(op, 2 * (op["self"] - op["target"])); }},
      {"huber_loss_backward", [](Op op) {
         return per_element(
             op, at_most(at_least(op["self"] - op["target"], -op["delta"]), op["delta"]));
       }}};
  for (const auto& [name, formula] : formulas)
    table[name] = [formula](Op op) { op.assign(formula(op)); };

  for (const std::string_view name :
       {"sqrt",  "exp",   "exp2", "expm1", "log",   "log1p", "log2", "log10", "sin",
        "cos",   "tan",   "asin", "acos",  "atan",  "sinh",  "cosh", "tanh",  "asinh",
        "acosh", "atanh", "erf",  "erfc",  "floor", "ceil",  "trunc"})
    table[name] = [name](Op op) { op.assign(call(name, op["self"])); };
  for (const auto& [name, symbol] : std::map<std::string_view, std::string_view>{
           {"eq", "=="}, {"ne", "!="}, {"lt", "<"}, {"le", "<="}, {"gt", ">"}, {"ge", ">="}})
    table[name] = [symbol](Op op) { op.assign(compare(op["self"], symbol, op["other"])); };
}

// The sum or the maximum of `value` along the operation's axes of `like`, which keep a length of 1.
Tensor reduced(Op op, Kind kind, const Tensor& like, const Expr& value) {
  std::vector<Index> shape = like.sizes().vec();
  for (const Index axis : op.axes("dim", like)) shape[axis] = 1;
  return op.temporary(kind, shape, value);
}

// The same over `self`, in the result's shape.
Expr total(Op op, Kind kind, const Expr& value) {
  return op.load(reduced(op, kind, op.tensor("self"), value).view(op.result.sizes()));
}

Expr norm_of(Op op, double order) {
  const Expr size = call("fabs", op["self"]);
  if (order == 2) return call("sqrt", total(op, Kind::kSum, op["self"] * op["self"]));
  if (order < 1) op.refuse();
  if (std::isinf(order)) return total(op, Kind::kMaximum, size);
  return call("pow", total(op, Kind::kSum, call("pow", size, order)), 1 / order);
}

// `max` and `min` also have forms of two tensors, and forms that give indices.
void extreme(Op op, double sign) {
  if (op.has("other"))
    return op.assign(
        unless_nan(op["other"], (sign > 0 ? at_least : at_most)(op["self"], op["other"])));
  if (op.has("dim") && op.argument("dim").isInt()) op.refuse();
  op.assign(sign * total(op, Kind::kMaximum, sign * op["self"]));
}

void pointwise_loss(Op op, const Expr& cost) {
  const Index reduction = op.argument("reduction").toInt();
  if (reduction == at::Reduction::None) return op.assign(cost);
  const Index count = c10::multiply_integers(
      at::infer_size(op.tensor("self").sizes(), op.tensor("target").sizes()));
  op.tape.add(Kind::kSum, op.result,
              cost / (reduction == at::Reduction::Mean ? static_cast<double>(count) : 1));
}

void add_reductions(Table& table) {
  table["sum"] = [](Op op) { op.assign(total(op, Kind::kSum, op["self"])); };
  table["mean"] = [](Op op) {
    op.assign(total(op, Kind::kSum, op["self"]) / (static_cast<double>(op.tensor("self").numel()) /
                                                   static_cast<double>(op.result.numel())));
  };
  table["amax"] = table["max"] = [](Op op) { extreme(op, 1); };
  table["amin"] = table["min"] = [](Op op) { extreme(op, -1); };
  table["norm"] = [](Op op) { op.assign(norm_of(op, op.has("p") ? op.number("p") : 2)); };
  table["linalg_vector_norm"] = [](Op op) { op.assign(norm_of(op, op.number("ord"))); };
  table["_softmax"] = [](Op op) {
    const Tensor largest = reduced(op, Kind::kMaximum, op.result, op["self"]);
    const Expr power = op.load(
        op.temporary(Kind::kAssign, op.result.sizes(), call("exp", op["self"] - op.load(largest))));
    op.assign(power / op.load(reduced(op, Kind::kSum, op.result, power)));
  };
  table["_softmax_backward_data"] = [](Op op) {
    const Tensor mean = reduced(op, Kind::kSum, op.result, op["grad_output"] * op["output"]);
    op.assign(op["output"] * (op["grad_output"] - op.load(mean)));
  };
  table["mse_loss"] = [](Op op) { pointwise_loss(op, call("pow", op["self"] - op["target"], 2)); };
  table["huber_loss"] = [](Op op) {
    const Expr size = call("fabs", op["self"] - op["target"]), knee = at_most(size, op["delta"]);
    pointwise_loss(op, knee * (size - knee / 2));
  };
}

// Each product of two matrices, of a matrix and a vector, or of two vectors, and their batches.
void multiply(Op op, const Tensor& target, const Tensor& a, const Tensor& b) {
  op.tape.add(Kind::kSum, target.unsqueeze(-1),
              b.dim() == 1 ? op.load(a) * op.load(b)
                           : op.load(a.unsqueeze(-2)) * op.load(b.mT().unsqueeze(-3)));
}

void add_products(Table& table) {
  for (const auto& [name, right] : std::map<std::string_view, std::string_view>{
           {"mm", "mat2"}, {"bmm", "mat2"}, {"mv", "vec"}, {"dot", "tensor"}})
    table[name] = [right](Op op) { multiply(op, op.result, op.tensor("self"), op.tensor(right)); };
  for (const auto& [name, factors] : std::map<std::string_view, std::array<std::string_view, 2>>{
           {"addmm", {"mat1", "mat2"}},
           {"baddbmm", {"batch1", "batch2"}},
           {"addmv", {"mat", "vec"}}}) {
    table[name] = [factors](Op op) {
      const Tensor product = torch::empty_like(op.result);
      multiply(op, product, op.tensor(factors[0]), op.tensor(factors[1]));
      op.assign((op.number("beta") == 0 ? Expr() : op["beta"] * op["self"]) +
                op["alpha"] * op.load(product));
    };
  }
}

void concatenate(Op op) {
  const Index axis = op.axes("dim", op.result)[0];
  Index start = 0;
  for (const Tensor& part : op.argument("tensors").toTensorVector()) {
    if (part.numel() == 0) continue;
    if (start > 0 || !op.tape.slide(part, op.result, axis))
      op.tape.add(Kind::kAssign, op.result.narrow(axis, start, part.size(axis)),
                  op.tape.load(part));
    start += part.size(axis);
  }
}

void add_movements(Table& table) {
  table["zero"] = [](Op op) { op.assign(0); };
  table["fill"] = [](Op op) {
    if (op.argument("value").isScalar()) op.tape.note_fill(op.result, op.number("value"));
    op.assign(op["value"]);
  };
  // A range or an identity matrix depends on no tensor, so it is copied from a constant.
  for (const char* name : {"arange", "linspace", "eye"}) {
    table[name] = [](Op op) {
      const Tensor constant = op.result.clone();
      op.tape.notice(constant);
      op.assign(op.tape.load(constant));
    };
  }
  table["cat"] = concatenate;
  table["flip"] = [](Op op) {
    op.assign(op.tape.load(op.tensor("self"), op.axes("dims", op.result)));
  };
  table["unfold_backward"] = [](Op op) {
    op.assign(0);
    op.tape.add(Kind::kAccumulate,
                op.result.unfold(op.argument("dim").toInt(), op.argument("size").toInt(),
                                 op.argument("step").toInt()),
                op["grad_in"]);
  };
}

}  // namespace

const Lowering* find_lowering(std::string_view name) {
  static const Table table = [] {
    Table all;
    for (const auto add : {add_elementwise, add_reductions, add_products, add_movements}) add(all);
    return all;
  }();
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace antiphase::compile
