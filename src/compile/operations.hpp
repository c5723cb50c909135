#pragma once

#include <ATen/core/function_schema.h>

#include "compile/recording.hpp"

namespace antiphase::compile {

/// One call of an ATen operation that has just run. Arguments go by their names in its schema.
class Operation {
 public:
  Operation(Tape& tape, const c10::FunctionSchema& schema, std::span<const c10::IValue> arguments,
            torch::Tensor result);

  Tape& tape;
  const torch::Tensor result;

  /// Whether this overload has the argument, and it is not None.
  bool has(std::string_view name) const;
  const c10::IValue& argument(std::string_view name) const;
  const torch::Tensor& tensor(std::string_view name) const { return argument(name).toTensor(); }
  /// A number that decides the form of the arithmetic, such as the order of a norm.
  double number(std::string_view name) const { return argument(name).toScalar().toDouble(); }
  /// An argument that is one axis or a list of them, counted from the front of `of`. No axes at all
  /// stand for every one.
  std::vector<Index> axes(std::string_view name, const torch::Tensor& of) const;

  /// A tensor's element or a number, in the type that the operation computes in.
  Expr operator[](std::string_view name) const;
  Expr load(const torch::Tensor& tensor) const { return cast(tape.load(tensor), type_); }

  void assign(const Expr& value) const { tape.add(Statement::Kind::kAssign, result, value); }
  /// A new temporary of this shape, which holds the sum or the maximum of `value` along the axes
  /// where its length is 1.
  torch::Tensor temporary(Statement::Kind kind, torch::IntArrayRef shape, const Expr& value) const;
  [[noreturn]] void refuse() const;

 private:
  const c10::FunctionSchema& schema_;
  std::span<const c10::IValue> arguments_;
  Type type_;
};

/// Adds the statements of one operation to the tape.
using Lowering = std::function<void(const Operation&)>;

/// Looks in the table of supported operations, for a name without "aten::" and without the
/// underscore of an operation in place. Null if it is not there. Views, and operations that ATen
/// makes from others, need no entry.
const Lowering* find_lowering(std::string_view name);

}  // namespace antiphase::compile
