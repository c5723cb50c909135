#include <algorithm>
#include <numeric>

#include "compile/loops.hpp"
#include "compile/passes.hpp"

namespace antiphase::compile {
namespace {

using Kind = Statement::Kind;

// Puts the best loop innermost. A sum that is not along that loop becomes a fill and an
// accumulation, and walks its operands in the order of their memory.
std::vector<Statement> scheduled(Statement statement) {
  const Index inner = best_inner_loop(statement).loop;
  if (inner < 0) return {statement};
  std::vector<Statement> parts;
  const bool accumulates = statement.kind == Kind::kSum && statement.target().strides[inner] != 0;
  if (accumulates) {
    Statement& fill = parts.emplace_back(
        Statement{Kind::kAssign, statement.stage, statement.sizes, {statement.target()}});
    for (size_t loop = 0; loop < fill.sizes.size(); ++loop) {
      if (fill.target().strides[loop] == 0) fill.sizes[loop] = 1;
    }
    tidy(fill);
    statement.kind = Kind::kAccumulate;
  }
  std::vector<Index> order(statement.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + inner, order.begin() + inner + 1, order.end());
  order_loops(statement, order);
  parts.push_back(std::move(statement));
  return parts;
}

bool touches(const Statement& statement, Index buffer) {
  return statement.target().buffer == buffer || statement.reads(buffer);
}

// Whether the order of the two matters.
bool conflicts(const Nest& first, const Nest& second) {
  return std::ranges::any_of(first, [&](const Statement& a) {
    return std::ranges::any_of(second, [&](const Statement& b) {
      return touches(b, a.target().buffer) || touches(a, b.target().buffer);
    });
  });
}

// Splits loops, from the innermost outwards, until all the statements have the same ones.
bool give_same_loops(Nest& nest) {
  for (Index depth = 1;; ++depth) {
    const auto size_of = [&](const Statement& statement) {
      const Index loop = std::ssize(statement.sizes) - depth;
      return loop < 0 ? 1 : statement.sizes[loop];
    };
    const Index shortest = size_of(std::ranges::min(nest, {}, size_of));
    if (shortest == 1) return true;
    for (Statement& statement : nest) {
      const Index size = size_of(statement);
      if (size % shortest != 0 || (depth == 1 && size > shortest && shortest < 8)) return false;
      if (size > shortest) split_loop(statement, std::ssize(statement.sizes) - depth, shortest);
    }
  }
}

// In one nest, a value that is written may be met only by the iteration that writes it.
bool shares_only_own_values(const Statement& writer, const Statement& other) {
  return std::ranges::all_of(other.accesses, [&](const Access& access) {
    return access.buffer != writer.target().buffer ||
           (writer.kind == Kind::kAssign && access == writer.target());
  });
}

std::optional<Nest> joined(const Nest& first, const Nest& second) {
  const auto is_elementwise = [](const Nest& nest) {
    return nest[0].kind == Kind::kAssign || nest[0].kind == Kind::kAccumulate;
  };
  if (!is_elementwise(first) || !is_elementwise(second) ||
      first[0].iterations() != second[0].iterations())
    return std::nullopt;
  Nest both = first;
  both.insert(both.end(), second.begin(), second.end());
  if (!give_same_loops(both)) return std::nullopt;
  for (const Statement& earlier : std::span(both).first(first.size())) {
    for (const Statement& later : std::span(both).last(second.size())) {
      if (!shares_only_own_values(earlier, later) || !shares_only_own_values(later, earlier))
        return std::nullopt;
    }
  }
  return both;
}

// Joins a nest to an earlier one that it shares memory with, if either can move to the other past
// those in between. Returns where the joint nest then is.
std::optional<Index> join_to_earlier(std::vector<Nest>& nests, Index later) {
  bool can_rise = true;
  for (Index earlier = later - 1; earlier >= 0; --earlier) {
    if (nests[earlier][0].stage != nests[later][0].stage) break;
    if (!conflicts(nests[earlier], nests[later])) continue;
    const auto can_sink = [&] {
      return std::none_of(nests.begin() + earlier + 1, nests.begin() + later,
                          [&](const Nest& between) { return conflicts(nests[earlier], between); });
    };
    if (auto both = joined(nests[earlier], nests[later]); both && (can_rise || can_sink())) {
      nests[can_rise ? earlier : later] = std::move(*both);
      nests.erase(nests.begin() + (can_rise ? later : earlier));
      return can_rise ? earlier : later - 1;
    }
    can_rise = false;
  }
  return std::nullopt;
}

// The largest factor of `size` up to `most`.
Index factor_of(Index size, Index most) {
  while (size % most != 0) --most;
  return most;
}

// Each pass of `loop` then does `rows` of its iterations.
void jam(Nest& nest, Index loop, Index rows) {
  Nest jammed;
  for (Statement& statement : nest) split_loop(statement, loop, rows);
  for (Index row = 0; row < rows; ++row) {
    for (const Statement& statement : nest)
      jammed.push_back(at_iteration(statement, loop + 1, row));
  }
  nest = std::move(jammed);
}

}  // namespace

std::vector<Nest> fuse(const Graph& graph) {
  std::vector<Nest> nests;
  for (const Statement& statement : graph.statements) {
    for (const Statement& part : scheduled(statement)) {
      nests.push_back({part});
      for (std::optional<Index> nest = std::ssize(nests) - 1; nest;)
        nest = join_to_earlier(nests, *nest);
    }
  }
  return nests;
}

// A multiply-add takes four cycles and two can start in each, so eight sums keep a core busy.
void interleave(Nest& nest) {
  constexpr Index kSums = 8, kRows = 4, kLeastLength = 32;
  const Index inner = std::ssize(nest[0].sizes) - 1;
  if (inner < 0 || nest[0].sizes[inner] < kLeastLength) return;
  if (nest[0].kind != Kind::kSum) {
    if (inner > 0 && std::ranges::any_of(nest, [&](const Statement& statement) {
          return statement.kind == Kind::kAccumulate && statement.target().strides[inner - 1] == 0;
        }))
      jam(nest, inner - 1, factor_of(nest[0].sizes[inner - 1], kRows));
    return;
  }
  // The shortest loops go first: once they are written out, the large operand is read only once.
  std::vector<Index> results;
  for (Index loop = inner; loop-- > 0;) {
    if (nest[0].target().strides[loop] != 0) results.push_back(loop);
  }
  std::ranges::stable_sort(results, {}, [&](Index loop) { return nest[0].sizes[loop]; });
  for (const Index loop : results)
    jam(nest, loop, factor_of(nest[0].sizes[loop], kSums / std::ssize(nest)));
  // With few sums, each takes several stretches of its row at once.
  const Index length = nest[0].sizes[inner];
  const Index most = std::clamp<Index>(kRows / std::ssize(nest), 1, length / kLeastLength);
  const Index stretches = length % 8 == 0 ? factor_of(length / 8, most) : 1;
  for (Statement& statement : nest) {
    split_loop(statement, inner, length / stretches);
    unroll_reduction(statement, inner);
  }
}

}  // namespace antiphase::compile
