#pragma once

#include <map>
#include <string>

#include "compile/graph.hpp"

namespace antiphase::compile {

/// Source for this machine. It defines `void stage0(void* state, const void* input, void* output)`
/// and so on. Every constant lies in the state, so the text depends on no signal level or step.
struct NativeSource {
  std::string text;
  /// The size of the state, which must be aligned to 64 bytes.
  Index bytes = 0;
  /// Where in the state each buffer's array lies, and each delay line's `int` start.
  std::map<Index, Index> offsets, start_offsets;
};

/// `graph` has been through `simplify` and `choose_layouts`.
NativeSource write_native_source(const Graph& graph);

/// C99 that needs only libm and allocates nothing, in parts.
struct PortableSource {
  /// The members of the state's struct, which the code reaches through a pointer `s`.
  std::string members;
  /// Tables of constants and of first values, for the top of the file.
  std::string tables;
  /// The body of the function that sets the state up, and those of the stages. These call their
  /// arguments by the names of the input and output buffers.
  std::string initialization;
  std::vector<std::string> stages;
  Index state_bytes = 0, table_bytes = 0;
  /// In one step.
  double multiplications = 0, function_calls = 0;
};

PortableSource write_portable_source(const Graph& graph);

}  // namespace antiphase::compile
