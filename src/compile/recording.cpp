#include "compile/recording.hpp"

#include <ATen/ExpandUtils.h>

namespace antiphase::compile {
namespace {

Type type_of(const torch::Tensor& tensor) {
  if (tensor.is_complex()) throw Unsupported("it uses complex numbers");
  const torch::Dtype dtype = tensor.scalar_type();
  if (!tensor.is_cpu() || tensor.layout() != torch::kStrided || !tensor.has_storage() ||
      c10::isReducedFloatingType(dtype))
    throw Unsupported("it uses a tensor that is sparse, of half precision, or not on the CPU");
  return dtype == torch::kFloat32 || dtype == torch::kBool ? Type::kFloat : Type::kDouble;
}

// Rounds a value as a tensor of this type does.
Expr as_stored(const Expr& value, const torch::Tensor& tensor) {
  if (tensor.is_floating_point()) return value;
  if (tensor.scalar_type() != torch::kBool) return call("trunc", value);
  return value->kind == Term::Kind::kComparison ? value : compare(value, "!=", 0);
}

}  // namespace

torch::Tensor Memory::flat() const { return torch::empty({0}, dtype).set_(storage); }

std::vector<double> Memory::values() const {
  const torch::Tensor wide = flat().to(torch::kFloat64);
  return {wide.const_data_ptr<double>(), wide.const_data_ptr<double>() + wide.numel()};
}

void Tape::begin_step() {
  steps.emplace_back();
  buffers_.clear();
  views_.clear();
  joined_before_ = std::exchange(joined_, {});
}

void Tape::notice(const torch::Tensor& tensor) {
  type_of(tensor);
  const Memory memory = Memory::of(tensor);
  if (seen_.try_emplace(memory.address(), memory).second)
    first_values[memory.address()] = memory.values();
}

Index Tape::buffer_of(const torch::Tensor& tensor) {
  const Type type = type_of(tensor);
  const Memory memory = Memory::of(tensor);
  Recording& step = steps.back();
  const auto [entry, is_new] = buffers_.try_emplace(memory.address(), std::ssize(step.origins));
  if (is_new) {
    seen_.try_emplace(memory.address(), memory);
    step.origins.push_back({memory});
    step.graph.buffers.push_back(
        {.type = type,
         .size = static_cast<Index>(memory.storage.nbytes()) / tensor.element_size()});
  }
  if (entry->second < 0) throw Unsupported("it uses a signal's history after replacing it");
  if (step.origins[entry->second].memory.dtype != memory.dtype)
    throw Unsupported("it views one tensor as two types");
  return entry->second;
}

Tape::View Tape::view_of(const torch::Tensor& tensor) {
  return {{buffer_of(tensor), tensor.storage_offset(), tensor.strides().vec()},
          tensor.sizes().vec()};
}

Expr Tape::load(const torch::Tensor& tensor, torch::IntArrayRef flipped) {
  View& view = views_.emplace_back(view_of(tensor));
  for (const Index axis : flipped) {
    view.access.offset += (view.sizes[axis] - 1) * view.access.strides[axis];
    view.access.strides[axis] *= -1;
  }
  return Expr::load(std::ssize(views_) - 1, type_of(tensor));
}

Expr Tape::constant(double value) {
  Recording& step = steps.back();
  views_.push_back({{std::ssize(step.origins)}, {}});
  step.origins.emplace_back();
  step.graph.buffers.push_back({.type = Type::kDouble, .size = 1, .values = {value}});
  return Expr::load(std::ssize(views_) - 1, Type::kDouble);
}

void Tape::add(Statement::Kind kind, const torch::Tensor& target, const Expr& value) {
  Recording& step = steps.back();
  std::vector<View> views{view_of(target)};
  Statement statement{kind, step.graph.stages - 1, views[0].sizes};
  statement.value = (kind == Statement::Kind::kAssign ? as_stored(value, target) : value)
                        .with_loads([&](const Term& load) {
                          views.push_back(views_[load.access]);
                          statement.sizes = at::infer_size(statement.sizes, views.back().sizes);
                          return Expr::load(std::ssize(views) - 1, load.type);
                        });
  if (target.numel() == 0) return;
  if (statement.iterations() == 0) return add(Statement::Kind::kAssign, target, 0);

  for (auto& [access, sizes] : views) {
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      access.strides[axis] *= sizes[axis] > 1 ? 1 : 0;
    access.strides.insert(access.strides.begin(), statement.sizes.size() - sizes.size(), 0);
    statement.accesses.push_back(access);
  }
  for (const Access& load : statement.loads())
    step.origins[load.buffer].read_first |= !step.origins[load.buffer].written;
  Recording::Origin& origin = step.origins[statement.target().buffer];
  origin.written = true;
  written_.insert(origin.memory.address());
  step.graph.statements.push_back(std::move(statement));
}

void Tape::note_fill(const torch::Tensor& target, double value) {
  const Memory memory = Memory::of(target);
  if (!first_values.contains(memory.address()) && !written_.contains(memory.address()))
    first_values[memory.address()].assign(memory.storage.nbytes() / target.element_size(), value);
}

// With the memory taken as flat, a row's new frames land on the next row's oldest, which have just
// left. So one moving start serves a line of any shape.
bool Tape::slide(const torch::Tensor& first, const torch::Tensor& joined, Index axis) {
  const Memory before = Memory::of(first), after = Memory::of(joined);
  joined_.insert(after.address());
  if (!joined_before_.contains(before.address()) || first.numel() == 0 || !joined.is_contiguous() ||
      before.storage.nbytes() != after.storage.nbytes() || before.dtype != after.dtype)
    return false;
  const Index shift = (joined.size(axis) - first.size(axis)) * joined.stride(axis);
  for (Index i = 0; i < first.dim(); ++i) {
    if (first.size(i) > 1 && first.stride(i) != joined.stride(i)) return false;
  }
  if (first.storage_offset() != shift) return false;

  Recording& step = steps.back();
  const Index line = buffer_of(first);
  buffers_[before.address()] = -1;
  buffers_[after.address()] = line;
  seen_.try_emplace(after.address(), after);
  step.origins[line] = {after, before, true, true, joined.size(axis) * joined.stride(axis)};
  step.graph.buffers[line].role = Buffer::Role::kDelayLine;
  step.graph.buffers[line].shift = shift;
  step.graph.statements.push_back({Statement::Kind::kSlide, step.graph.stages - 1, {}, {{line}}});
  return true;
}

}  // namespace antiphase::compile
