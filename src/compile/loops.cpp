#include "compile/loops.hpp"

#include <algorithm>
#include <numeric>

namespace antiphase::compile {
namespace {

// A number in the mixed radix of `sizes`. The outermost digit takes all that is left.
std::vector<Index> digits_of(Index number, const std::vector<Index>& sizes) {
  std::vector<Index> digits(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0; number /= sizes[axis])
    digits[axis] = axis == 0 ? number : number % sizes[axis];
  return digits;
}

Index dot(const std::vector<Index>& a, const std::vector<Index>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Index{0});
}

// Splits each loop that runs from one axis on into the next.
void split_at_axes(Statement& statement, Index access, const std::vector<Index>& sizes) {
  for (Index loop = 0; loop < std::ssize(statement.sizes);) {
    const std::vector<Index> steps = digits_of(statement.accesses[access].strides[loop], sizes);
    const auto moving = std::ranges::find_if(steps, [](Index step) { return step != 0; });
    const Index axis = moving - steps.begin();
    const Index turn = moving == steps.end() ? 0 : sizes[axis] / std::abs(*moving);
    if (turn > 1 && turn < statement.sizes[loop] && statement.sizes[loop] % turn == 0)
      split_loop(statement, loop, turn);
    else
      ++loop;
  }
}

void drop_spare_loads(Statement& statement) {
  std::vector<Access> kept{statement.target()};
  statement.value = statement.value.with_loads([&](const Term& load) {
    const Access& access = statement.accesses[load.access];
    const Index place = std::find(kept.begin() + 1, kept.end(), access) - kept.begin();
    if (place == std::ssize(kept)) kept.push_back(access);
    return Expr::load(place, load.type);
  });
  statement.accesses = std::move(kept);
}

}  // namespace

Index Buffer::place(Index index) const {
  for (const Index period : periods) index = index % period * (size / period) + index / period;
  return index;
}

bool Statement::reads(Index buffer) const {
  return std::ranges::count(loads(), buffer, &Access::buffer) > 0;
}

Index Statement::iterations() const {
  return std::reduce(sizes.begin(), sizes.end(), Index{1}, std::multiplies());
}

void split_loop(Statement& statement, Index loop, Index inner) {
  statement.sizes[loop] /= inner;
  statement.sizes.insert(statement.sizes.begin() + loop + 1, inner);
  for (Access& access : statement.accesses)
    access.strides.insert(access.strides.begin() + loop, access.strides[loop] * inner);
}

void order_loops(Statement& statement, const std::vector<Index>& order) {
  const auto pick = [&](std::vector<Index>& values) {
    std::vector<Index> picked = order;
    for (Index& loop : picked) loop = values[loop];
    values = std::move(picked);
  };
  pick(statement.sizes);
  for (Access& access : statement.accesses) pick(access.strides);
}

Statement at_iteration(Statement statement, Index loop, Index iteration) {
  statement.sizes.erase(statement.sizes.begin() + loop);
  for (Access& access : statement.accesses) {
    access.offset += iteration * access.strides[loop];
    access.strides.erase(access.strides.begin() + loop);
  }
  return statement;
}

void unroll_reduction(Statement& statement, Index loop) {
  Statement whole = at_iteration(statement, loop, 0);
  for (Index i = 1; i < statement.sizes[loop]; ++i) {
    const Statement part = at_iteration(statement, loop, i);
    const Index first = std::ssize(whole.accesses);
    whole.accesses.insert(whole.accesses.end(), part.accesses.begin(), part.accesses.end());
    whole.value = whole.value + part.value.with_loads([&](const Term& load) {
      return Expr::load(first + load.access, load.type);
    });
  }
  statement = std::move(whole);
}

void tidy(Statement& statement) {
  std::vector<Index> order;
  for (Index loop = 0; loop < std::ssize(statement.sizes); ++loop) {
    if (statement.sizes[loop] > 1) order.push_back(loop);
  }
  order_loops(statement, order);
  drop_spare_loads(statement);

  // The target decides the order, so that a dense one has its axes in the order of its memory.
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index loop) {
    Index reach = 0;
    for (const Access& load : statement.loads()) reach += std::abs(load.strides[loop]);
    return std::pair(statement.target().strides[loop], reach);
  });
  order_loops(statement, order);

  for (Index loop = std::ssize(order) - 1; loop > 0; --loop) {
    if (std::ranges::all_of(statement.accesses, [&](const Access& access) {
          return access.strides[loop - 1] == access.strides[loop] * statement.sizes[loop];
        })) {
      statement.sizes[loop] *= statement.sizes[loop - 1];
      statement = at_iteration(std::move(statement), loop - 1, 0);
    }
  }
  if (statement.reduces() && std::ranges::count(statement.target().strides, 0) == 0)
    statement.kind = Statement::Kind::kAssign;
}

bool reindex(Statement& statement, Index access, const std::vector<Index>& sizes,
             const Access& destination) {
  split_at_axes(statement, access, sizes);
  Access& moved = statement.accesses[access];
  std::vector<Index> least = digits_of(moved.offset, sizes), most = least;
  Access result{destination.buffer, destination.offset + dot(least, destination.strides)};
  for (size_t loop = 0; loop < statement.sizes.size(); ++loop) {
    const std::vector<Index> steps = digits_of(moved.strides[loop], sizes);
    result.strides.push_back(dot(steps, destination.strides));
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      (steps[axis] < 0 ? least : most)[axis] += steps[axis] * (statement.sizes[loop] - 1);
  }
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (least[axis] < 0 || most[axis] >= sizes[axis]) return false;
  }
  moved = std::move(result);
  return true;
}

// A load or a store takes about a cycle, for one value or for a vector of neighbours.
InnerLoop best_inner_loop(const Statement& statement) {
  constexpr Index kLanes = 8, kLoopCycles = 4, kHorizontalSumCycles = 8;
  InnerLoop best{-1, static_cast<double>(statement.accesses.size())};
  for (Index loop = 0; loop < std::ssize(statement.sizes); ++loop) {
    const Index size = statement.sizes[loop];
    const bool reduced = statement.target().strides[loop] == 0;
    if (reduced ? !statement.reduces() : statement.kind == Statement::Kind::kMaximum) continue;
    const Index vectors = size / kLanes + size % kLanes / 4 + size % 4;
    Index cycles = kLoopCycles + (reduced ? kHorizontalSumCycles : 0);
    for (const Access& access : statement.accesses) {
      const Index stride = access.strides[loop];
      cycles += stride == 0 ? 0 : stride == 1 ? vectors : stride == -1 ? 2 * vectors : 2 * size;
    }
    const Index rounds = statement.iterations() / size;
    const auto total = static_cast<double>(cycles * rounds);
    if (best.loop < 0 || total <= best.cycles) best = {loop, total};
  }
  return best;
}

}  // namespace antiphase::compile
