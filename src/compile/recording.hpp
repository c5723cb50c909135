#pragma once

#include <torch/types.h>

#include <map>
#include <set>

#include "compile/graph.hpp"

namespace antiphase::compile {

/// The memory of a tensor, and the type of its values. Holding it keeps its address its own.
struct Memory {
  c10::Storage storage;
  torch::Dtype dtype = torch::kFloat64;

  static Memory of(const torch::Tensor& tensor) { return {tensor.storage(), tensor.scalar_type()}; }
  const void* address() const { return storage.unsafeGetStorageImpl(); }
  /// All of it, as one axis.
  torch::Tensor flat() const;
  std::vector<double> values() const;
};

/// What one step did. Its buffers have no roles yet, but for inputs, outputs and delay lines.
struct Recording {
  /// What stands behind a buffer.
  struct Origin {
    /// Empty for a number that an operation was given.
    Memory memory;
    /// For a delay line: its memory before it slid.
    Memory earlier = {};
    /// Whether the step read it before writing it, and whether it wrote it at all.
    bool read_first = false, written = false;
    /// For a delay line: the values in each of its rows, which slide side by side.
    Index row = 0;
  };

  Graph graph;
  std::vector<Origin> origins;
  /// The buffers of the tensors that may stand in for numbers which the host works out.
  std::vector<Index> mirrors;
};

/// Writes down the statements of several steps, and what their memory held at first.
class Tape {
 public:
  std::vector<Recording> steps;
  /// The contents of each memory before any step changed it, by address. Memory that a step made
  /// has an entry only if it was first filled with one number.
  std::map<const void*, std::vector<double>> first_values;

  void begin_step();
  void begin_stage() { ++steps.back().graph.stages; }
  /// Call it before an operation can change `tensor`.
  void notice(const torch::Tensor& tensor);

  /// A value for the next statement: each element of a tensor, or one number. The elements are
  /// taken backwards along the axes in `flipped`.
  Expr load(const torch::Tensor& tensor, torch::IntArrayRef flipped = {});
  Expr constant(double value);
  /// Adds `target = value`, or another kind of statement, over the shape that they broadcast to.
  void add(Statement::Kind kind, const torch::Tensor& target, const Expr& value);
  /// Call it before adding a statement that fills `target` with `value`.
  void note_fill(const torch::Tensor& target, double value);

  /// Call it for each `joined = cat({first, rest...})`. If `first` is the newest part of what the
  /// last step joined here, that memory is a delay line. It then slides on, and this returns true.
  bool slide(const torch::Tensor& first, const torch::Tensor& joined, Index axis);

  /// The buffer of a tensor in the current step.
  Index buffer_of(const torch::Tensor& tensor);

 private:
  struct View {
    Access access;
    std::vector<Index> sizes;
  };

  View view_of(const torch::Tensor& tensor);

  std::map<const void*, Index> buffers_;  // of the current step; −1 once a line has slid away
  std::map<const void*, Memory> seen_;
  std::set<const void*> written_, joined_, joined_before_;
  std::vector<View> views_;  // what `load` and `constant` refer to
};

}  // namespace antiphase::compile
