#pragma once

#include <set>
#include <string>

#include "compile/graph.hpp"

namespace antiphase::compile {

/// How the C that is written refers to the buffers, and what it may use.
struct Dialect {
  /// For each buffer, the C expression of its array. Empty if it lives only within one nest.
  std::vector<std::string> arrays;
  /// Whether the code is for this machine's vector unit. Otherwise it is plain C99 for people to
  /// read, with single constants as literals.
  bool vectorized = false;
};

/// The bodies of the stages' functions.
struct FunctionBodies {
  std::vector<std::string> stages;
  /// The functions of libm that they call, by their C names.
  std::set<std::string> functions;
  /// In one step. A division counts as a multiplication.
  double multiplications = 0, function_calls = 0;
};

FunctionBodies write_loops(const Graph& graph, const std::vector<Nest>& nests,
                           const Dialect& dialect);

/// The room that a delay line has beyond its size. Once it has slid that far, it is moved back.
Index slack_of(const Buffer& line);

const char* c_type(Type type);
/// A number as C reads it back exactly.
std::string c_literal(double value, Type type);

}  // namespace antiphase::compile
