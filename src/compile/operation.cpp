#include <fmt/format.h>

#include <numeric>

#include "compile/operations.hpp"

namespace antiphase::compile {

// As in ATen, a float64 tensor with no axes does not widen a float32 one that has some.
Operation::Operation(Tape& tape, const c10::FunctionSchema& schema,
                     std::span<const c10::IValue> arguments, torch::Tensor result)
    : tape(tape), result(std::move(result)), schema_(schema), arguments_(arguments) {
  const torch::Dtype dtype = this->result.scalar_type();
  bool wide = dtype != torch::kFloat32 && dtype != torch::kBool;
  for (const c10::IValue& value : arguments) {
    if (!value.isTensor() || !value.toTensor().defined()) continue;
    const torch::Tensor& tensor = value.toTensor();
    wide |= tensor.scalar_type() == torch::kFloat64 &&
            (tensor.dim() > 0 || this->result.dim() == 0) &&
            !tensor.unsafeGetTensorImpl()->is_wrapped_number();
  }
  type_ = wide ? Type::kDouble : Type::kFloat;
}

bool Operation::has(std::string_view name) const {
  const std::optional<int> index = schema_.argumentIndexWithName(name);
  return index && !arguments_[*index].isNone();
}

const c10::IValue& Operation::argument(std::string_view name) const {
  if (!has(name)) refuse();
  return arguments_[*schema_.argumentIndexWithName(name)];
}

std::vector<Index> Operation::axes(std::string_view name, const torch::Tensor& of) const {
  std::vector<Index> listed;
  if (has(name) && of.dim() > 0)
    listed =
        argument(name).isInt() ? std::vector{argument(name).toInt()} : argument(name).toIntVector();
  for (Index& axis : listed) axis = c10::maybe_wrap_dim(axis, of.dim());
  if (!listed.empty()) return listed;
  listed.resize(of.dim());
  std::iota(listed.begin(), listed.end(), 0);
  return listed;
}

Expr Operation::operator[](std::string_view name) const {
  return argument(name).isTensor() ? load(tensor(name)) : cast(tape.constant(number(name)), type_);
}

torch::Tensor Operation::temporary(Statement::Kind kind, torch::IntArrayRef shape,
                                   const Expr& value) const {
  torch::Tensor made =
      torch::empty(shape, type_ == Type::kFloat ? torch::kFloat32 : torch::kFloat64);
  tape.add(kind, made, value);
  return made;
}

void Operation::refuse() const {
  throw Unsupported(fmt::format("it uses this form of the operation {}", schema_.name()));
}

}  // namespace antiphase::compile
