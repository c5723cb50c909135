#pragma once

#include <span>
#include <stdexcept>

#include "compile/expr.hpp"

/// The compiled step: one step of torch code, recorded as loops over flat buffers, written out as
/// C and compiled. docs/compiled-step.md describes the way from end to end.
namespace antiphase::compile {

/// A step cannot be compiled. The message is the reason, as a clause: "it reads a value on the
/// host".
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The memory of one tensor and all its views.
struct Buffer {
  enum class Role : std::uint8_t {
    kTemporary,
    kInput,
    kOutput,
    kConstant,
    /// Kept from step to step, and updated in place.
    kState,
    /// The latest frames of a signal. Its start moves on by `shift` values in each step.
    kDelayLine
  };

  Role role = Role::kTemporary;
  Type type = Type::kFloat;
  Index size = 0;
  Index shift = 0;
  /// Its first contents, in the tensor's order, unless it is temporary.
  std::vector<double> values = {};
  /// How its order differs from the tensor's. For each period K in turn, value q·K + k has moved to
  /// k·size/K + q.
  std::vector<Index> periods = {};
  /// What exported code calls it. This is never a user's text.
  std::string_view name = {};

  bool is_kept() const { return role >= Role::kConstant; }
  /// Where the tensor's value number `index` lies.
  Index place(Index index) const;
};

/// The value at offset + Σ strides[l]·i[l] of a buffer, where i[l] counts loop l.
struct Access {
  Index buffer = 0;
  Index offset = 0;
  std::vector<Index> strides = {};

  bool operator==(const Access&) const = default;
};

/// A nest of loops around one assignment.
struct Statement {
  enum class Kind : std::uint8_t {
    kAssign,
    /// The sum or the maximum over the loops along which the target has no stride.
    kSum,
    kMaximum,
    /// Adds to what the target holds, which several iterations may reach.
    kAccumulate,
    /// Moves the target, a delay line, on by one step. It has no loops and no value.
    kSlide
  };

  Kind kind = Kind::kAssign;
  /// The function that it is part of.
  Index stage = 0;
  /// The loops' lengths, outermost first.
  std::vector<Index> sizes = {};
  /// The target, and then what `value` loads.
  std::vector<Access> accesses = {};
  Expr value = {};

  bool operator==(const Statement&) const = default;

  const Access& target() const { return accesses[0]; }
  std::span<const Access> loads() const { return std::span(accesses).subspan(1); }
  bool reduces() const { return kind == Kind::kSum || kind == Kind::kMaximum; }
  bool reads(Index buffer) const;
  Index iterations() const;
};

/// One step, as a few functions ("stages") that are called in turn. Each takes one input, and may
/// give one output.
struct Graph {
  std::vector<Buffer> buffers;
  std::vector<Statement> statements;
  Index stages = 0;
};

/// Statements with the same loops, which one nest runs together.
using Nest = std::vector<Statement>;

}  // namespace antiphase::compile
