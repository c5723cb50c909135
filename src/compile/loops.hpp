#pragma once

#include <optional>

#include "compile/graph.hpp"

/// Ways to rewrite one statement's loops that leave its result unchanged.
namespace antiphase::compile {

/// Makes `loop` into two, of which the inner one has `inner` iterations.
void split_loop(Statement& statement, Index loop, Index inner);

/// Puts the loops in this order. Those that it leaves out stay at their first iteration.
void order_loops(Statement& statement, const std::vector<Index>& order);

/// The statement for one iteration of `loop`, without that loop.
Statement at_iteration(Statement statement, Index loop, Index iteration);

/// Writes out the terms of a reduction along `loop`, which then disappears.
void unroll_reduction(Statement& statement, Index loop);

/// Drops unused and repeated loads and loops of one iteration, sorts the loops from the longest
/// strides to the shortest, and joins neighbours that can be one.
void tidy(Statement& statement);

/// Rewrites one access to a buffer that is a dense array with the axes `sizes`, outermost first.
/// The access then reaches the same element through `destination`, which has one stride for each
/// axis. Loops are split where they cross from one axis to the next. Returns false if the access
/// wraps around an axis in a way that strides cannot express.
bool reindex(Statement& statement, Index access, const std::vector<Index>& sizes,
             const Access& destination);

/// The loop that is best run innermost, in the vector lanes, and about how many cycles the
/// statement's memory accesses then take. The loop is −1 if it has none.
struct InnerLoop {
  Index loop;
  double cycles;
};
InnerLoop best_inner_loop(const Statement& statement);

}  // namespace antiphase::compile
