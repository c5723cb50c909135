#include <algorithm>
#include <map>
#include <set>

#include "compile/loops.hpp"
#include "compile/passes.hpp"

namespace antiphase::compile {
namespace {

// Smaller statements take no time in any layout.
constexpr Index kLeastIterations = 128;
// An axis of this length fills the vector lanes well enough as it is.
constexpr Index kLongestPeriod = 64;

// The buffers that a statement walks as [long axis][short axis], by the short axis's length.
std::map<Index, std::set<Index>> interleaved_buffers(const Statement& statement) {
  std::map<Index, std::set<Index>> found;
  if (statement.iterations() < kLeastIterations) return found;
  for (const Access& access : statement.accesses) {
    for (size_t loop = 0; loop < statement.sizes.size(); ++loop) {
      const Index period = std::abs(access.strides[loop]);
      if (period > 1 && period <= kLongestPeriod && statement.sizes[loop] > period)
        found[period].insert(access.buffer);
    }
  }
  return found;
}

// What transposing one buffer, and all that are walked in step with it, would change.
class Transposition {
 public:
  Transposition(const Graph& graph, Index first, Index period) : graph_(graph), period_(period) {
    std::set<Index> tried;
    for (waiting_ = {first}; !waiting_.empty();) {
      const Index buffer = waiting_.extract(waiting_.begin()).value();
      if (tried.insert(buffer).second) add(buffer);
    }
  }

  double saved_cycles() const {
    double saved = 0;
    for (const auto& [index, statement] : changed_)
      saved += best_inner_loop(graph_.statements[index]).cycles - best_inner_loop(statement).cycles;
    return saved;
  }

  const std::set<Index>& buffers() const { return buffers_; }

  void apply(Graph& graph) const {
    for (const auto& [index, statement] : changed_) graph.statements[index] = statement;
    for (const Index buffer : buffers_) {
      graph.buffers[buffer].periods.push_back(period_);
      graph.buffers[buffer].shift /= period_;
    }
  }

 private:
  void add(Index index) {
    const Buffer& buffer = graph_.buffers[index];
    if (buffer.role == Buffer::Role::kInput || buffer.role == Buffer::Role::kOutput ||
        buffer.size % period_ != 0 || buffer.shift % period_ != 0)
      return;
    const Index rows = buffer.size / period_;
    std::map<size_t, Statement> rewritten;
    for (size_t i = 0; i < graph_.statements.size(); ++i) {
      const Statement& before = changed_.contains(i) ? changed_.at(i) : graph_.statements[i];
      if (before.target().buffer != index && !before.reads(index)) continue;
      Statement& after = rewritten[i] = before;
      for (Index access = 0; access < std::ssize(after.accesses); ++access) {
        if (after.accesses[access].buffer == index &&
            !reindex(after, access, {rows, period_}, {index, 0, {1, rows}}))
          return;
      }
      tidy(after);
    }
    buffers_.insert(index);
    for (auto& [i, statement] : rewritten) {
      waiting_.merge(interleaved_buffers(statement)[period_]);
      changed_[i] = std::move(statement);
    }
  }

  const Graph& graph_;
  Index period_;
  std::set<Index> buffers_, waiting_;
  std::map<size_t, Statement> changed_;
};

// The transposition that saves most, if any saves a worthwhile share of a statement's time.
std::optional<Transposition> best_transposition(const Graph& graph) {
  std::optional<Transposition> best;
  double most = kLeastIterations;
  std::map<Index, std::set<Index>> covered;
  for (const Statement& statement : graph.statements) {
    for (const auto& [period, buffers] : interleaved_buffers(statement)) {
      for (const Index buffer : buffers) {
        if (covered[period].contains(buffer)) continue;
        const Transposition trial(graph, buffer, period);
        covered[period].insert(trial.buffers().begin(), trial.buffers().end());
        if (trial.saved_cycles() <= most) continue;
        most = trial.saved_cycles();
        best.emplace(trial);
      }
    }
  }
  return best;
}

}  // namespace

void choose_layouts(Graph& graph) {
  while (const auto transposition = best_transposition(graph)) transposition->apply(graph);
}

}  // namespace antiphase::compile
