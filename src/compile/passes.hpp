#pragma once

#include "compile/graph.hpp"

/// The passes from a recorded graph to nests of loops, in the order that they run.
namespace antiphase::compile {

/// Drops what no output or state depends on, writes out short sums, and computes each temporary
/// where it is used if that repeats no work. Copies, fills and broadcasts then cost nothing.
void simplify(Graph& graph);

/// For code that serves one run and is never saved. It writes the constant numbers into the
/// arithmetic, and drops the state that nothing else depends on, such as a count of steps that the
/// optimizer does not use.
void specialize(Graph& graph);

/// Transposes buffers whose innermost axis is too short for the vector lanes, such as the sources
/// of weights that are stored as [tap][reference][source].
void choose_layouts(Graph& graph);

/// Orders each statement's loops, and joins statements with the same loops into one nest, so that
/// an optimizer makes one pass over the weights.
std::vector<Nest> fuse(const Graph& graph);

/// Runs several rows of a sum in one pass, so that they share their loads and no addition waits for
/// the last one. It makes the code faster and harder to read.
void interleave(Nest& nest);

}  // namespace antiphase::compile
