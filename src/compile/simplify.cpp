#include <algorithm>
#include <map>

#include "compile/loops.hpp"
#include "compile/passes.hpp"

namespace antiphase::compile {
namespace {

using Kind = Statement::Kind;

bool is_temporary(const Graph& graph, const Access& access) {
  return graph.buffers[access.buffer].role == Buffer::Role::kTemporary;
}

// Whether a tidy statement sets every value of its target, whatever that held.
bool overwrites(const Graph& graph, const Statement& statement) {
  Index values = 1;
  for (size_t loop = 0; loop < statement.sizes.size(); ++loop)
    values *= statement.target().strides[loop] == 0 ? 1 : statement.sizes[loop];
  return (statement.kind == Kind::kAssign || statement.reduces()) &&
         values == graph.buffers[statement.target().buffer].size;
}

// A temporary that is overwritten becomes a new one, so that most have a single definition.
void rename_temporaries(Graph& graph) {
  std::map<Index, Index> current;
  for (Statement& statement : graph.statements) {
    const Index target = statement.target().buffer;
    for (Access& access : statement.accesses) {
      if (current.contains(access.buffer)) access.buffer = current[access.buffer];
    }
    if (!is_temporary(graph, statement.target()) || !overwrites(graph, statement)) continue;
    statement.accesses[0].buffer = current[target] = std::ssize(graph.buffers);
    graph.buffers.push_back(Buffer(graph.buffers[target]));
  }
}

void drop_dead_statements(Graph& graph) {
  std::vector<bool> needed(graph.buffers.size());
  std::vector<Statement> live;
  for (size_t i = graph.statements.size(); i-- > 0;) {
    Statement& statement = graph.statements[i];
    if (is_temporary(graph, statement.target()) && !needed[statement.target().buffer]) continue;
    for (const Access& load : statement.loads()) needed[load.buffer] = true;
    live.push_back(std::move(statement));
  }
  std::ranges::reverse(live);
  graph.statements = std::move(live);
}

// Replaces the consumer's loads of the producer's target by the producer's own arithmetic.
std::optional<Statement> inlined(Statement consumer, const Statement& producer, Type stored) {
  const Index temporary = producer.target().buffer, loads = std::ssize(consumer.accesses);
  for (Index load = 1; load < loads; ++load) {
    if (consumer.accesses[load].buffer != temporary) continue;
    const Index first = std::ssize(consumer.accesses) - 1;
    for (const Access& operand : producer.loads()) {
      consumer.accesses.push_back(Access(consumer.accesses[load]));
      if (!reindex(consumer, std::ssize(consumer.accesses) - 1, producer.sizes, operand))
        return std::nullopt;
    }
    const Expr value = producer.value.with_loads(
        [&](const Term& operand) { return Expr::load(first + operand.access, operand.type); });
    consumer.value = consumer.value.with_loads(
        [&](const Term& term) { return term.access == load ? cast(value, stored) : Expr(term); });
  }
  // The consumer must not come to read what it has already overwritten.
  for (const Access& load : consumer.loads()) {
    if (load.buffer == consumer.target().buffer &&
        (consumer.kind != Kind::kAssign || load != consumer.target()))
      return std::nullopt;
  }
  tidy(consumer);
  return consumer;
}

// How many times a statement's arithmetic loads from a buffer in all.
Index count_loads(const Statement& statement, Index buffer) {
  Index count = 0;
  statement.value.for_each([&](const Term& term) {
    if (term.kind == Term::Kind::kLoad && statement.accesses[term.access].buffer == buffer) ++count;
  });
  return count * statement.iterations();
}

// Whether loading the value costs as much as computing it again.
bool is_trivial(const Statement& statement) {
  const Expr& value = statement.value;
  const bool converts = value->kind == Term::Kind::kCast && statement.iterations() == 1;
  return (converts ? value->arguments[0] : value)->arguments.empty();
}

void inline_temporary(Graph& graph, size_t index) {
  const Statement& producer = graph.statements[index];
  const Index temporary = producer.target().buffer;
  if (producer.kind != Kind::kAssign || !is_temporary(graph, producer.target()) ||
      !overwrites(graph, producer))
    return;
  const std::span later = std::span(graph.statements).subspan(index + 1);
  Index loads = 0;
  for (const Statement& statement : later) {
    if (statement.target().buffer == temporary) return;
    if (statement.reads(temporary)) loads += count_loads(statement, temporary);
  }
  const Buffer& buffer = graph.buffers[temporary];
  const bool converts = producer.value->type != buffer.type && buffer.size > 1;
  if (loads > producer.iterations() && (converts || !is_trivial(producer))) return;

  const bool reads_input = std::ranges::any_of(producer.loads(), [&](const Access& load) {
    return graph.buffers[load.buffer].role == Buffer::Role::kInput;
  });
  for (Statement& consumer : later) {
    if (reads_input && consumer.stage != producer.stage) return;
    if (consumer.reads(temporary)) {
      if (auto merged = inlined(consumer, producer, buffer.type)) consumer = std::move(*merged);
    }
    if (producer.reads(consumer.target().buffer)) return;
  }
}

// A matrix product with a short inner axis is better as a sum of elementwise products.
void unroll_short_sum(Statement& statement) {
  constexpr Index kAlways = 4, kMostTerms = 32;
  if (statement.kind != Kind::kSum) return;
  const auto is_summed = [&](Index loop) { return statement.target().strides[loop] == 0; };
  Index terms = 1;
  for (Index loop = 0; loop < std::ssize(statement.sizes); ++loop)
    terms *= is_summed(loop) ? statement.sizes[loop] : 1;
  if (terms > (is_summed(best_inner_loop(statement).loop) ? kAlways : kMostTerms)) return;
  for (Index loop = std::ssize(statement.sizes); loop-- > 0;) {
    if (is_summed(loop)) unroll_reduction(statement, loop);
  }
  tidy(statement);
}

}  // namespace

void specialize(Graph& graph) {
  for (Statement& statement : graph.statements) {
    statement.value = statement.value.with_loads([&](const Term& load) {
      const Buffer& buffer = graph.buffers[statement.accesses[load.access].buffer];
      const bool is_number = buffer.role == Buffer::Role::kConstant && buffer.size == 1;
      return is_number ? Expr(buffer.values[0], load.type) : Expr(load);
    });
  }
  simplify(graph);

  std::vector<bool> observed(graph.buffers.size());
  for (const Statement& statement : graph.statements) {
    for (const Access& load : statement.loads()) {
      if (load.buffer != statement.target().buffer) observed[load.buffer] = true;
    }
  }
  std::erase_if(graph.statements, [&](const Statement& statement) {
    const Index target = statement.target().buffer;
    return graph.buffers[target].is_kept() && !observed[target];
  });
  drop_dead_statements(graph);
}

void simplify(Graph& graph) {
  std::ranges::for_each(graph.statements, tidy);
  rename_temporaries(graph);
  for (const bool unrolling : {false, true}) {
    drop_dead_statements(graph);
    for (size_t i = 0; i < graph.statements.size(); ++i) {
      if (unrolling) unroll_short_sum(graph.statements[i]);
      inline_temporary(graph, i);
    }
  }
  drop_dead_statements(graph);
}

}  // namespace antiphase::compile
