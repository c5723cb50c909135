#include "compile/steady_step.hpp"

#include <algorithm>
#include <cmath>

namespace antiphase::compile {
namespace {

using Role = Buffer::Role;

// Factors and exponents such as these shape the arithmetic, so they go into the source. Any other
// number stays in the state, and a change of it needs no new compilation.
bool is_structural(double value) {
  return std::abs(value) <= 3 && 2 * value == std::round(2 * value);
}

class SteadyStep {
 public:
  SteadyStep(const Tape& tape, bool rate_is_fixed)
      : tape_(tape),
        steps_(std::span(tape.steps).subspan(1)),
        rate_is_fixed_(rate_is_fixed),
        graph_(steps_[0].graph) {
    for (const Recording& step : steps_) {
      if (step.graph.statements != graph_.statements ||
          !std::ranges::equal(step.graph.buffers, graph_.buffers, {}, &Buffer::size, &Buffer::size))
        throw Unsupported("its operations differ from one step to the next");
    }
    for (size_t buffer = 0; buffer < graph_.buffers.size(); ++buffer) give_role(buffer);
    for (Statement& statement : graph_.statements) replace_numbers(statement);
  }

  Graph graph() && { return std::move(graph_); }

 private:
  struct Replacement {
    /// The mirror that `factor` multiplies. With none, the number is `factor` itself.
    std::optional<Index> mirror;
    double factor;
  };

  void give_role(size_t index) {
    Buffer& buffer = graph_.buffers[index];
    const Recording::Origin& origin = steps_[0].origins[index];
    if (buffer.role == Role::kDelayLine) {
      // The first step has only moved it on, and the frames that it dropped are never used.
      buffer.values = origin.earlier.values();
      std::shift_right(buffer.values.begin(), buffer.values.end(), buffer.shift);
      for (Index start = 0; start < buffer.size; start += origin.row)
        std::fill_n(buffer.values.begin() + start, buffer.shift, 0);
    }
    if (buffer.role != Role::kTemporary) return;
    if (origin.memory.storage &&
        origin.memory.address() == steps_[1].origins[index].memory.address()) {
      buffer.role = origin.written ? Role::kState : Role::kConstant;
      const auto first = tape_.first_values.find(origin.memory.address());
      const bool made_by_first_step =
          first == tape_.first_values.end() || (!origin.written && was_written(0, origin.memory));
      buffer.values = !made_by_first_step ? first->second
                      : origin.written    ? std::vector<double>(buffer.size)
                                          : origin.memory.values();
    } else if (origin.read_first) {
      take_from_host(index);
    }
  }

  bool was_written(size_t step, const Memory& memory) const {
    return std::ranges::any_of(tape_.steps[step].origins, [&](const Recording::Origin& origin) {
      return origin.written && origin.memory.address() == memory.address();
    });
  }

  // What a step reads but neither keeps nor computes has come from the host.
  void take_from_host(size_t index) {
    std::vector<std::vector<double>> seen;
    for (size_t step = 0; step < steps_.size(); ++step) {
      const Recording::Origin& origin = steps_[step].origins[index];
      if (origin.memory.storage && was_written(step, origin.memory))
        throw Unsupported("it replaces a tensor of its state, instead of updating it in place");
      if (origin.written ||
          (origin.memory.storage && !tape_.first_values.contains(origin.memory.address())))
        throw Unsupported("it changes a tensor that the host fills");
      seen.push_back(origin.memory.storage ? tape_.first_values.at(origin.memory.address())
                                           : steps_[step].graph.buffers[index].values);
    }
    Buffer& buffer = graph_.buffers[index];
    buffer.role = Role::kConstant;
    buffer.values = seen[0];
    const auto change =
        std::ranges::find_if(seen, [&](const auto& values) { return values != seen[0]; });
    if (change == seen.end()) {
      if (buffer.size == 1 && is_structural(seen[0][0])) replacements_[index] = {{}, seen[0][0]};
      return;
    }
    if (buffer.size == 1 && find_mirror(index, seen)) return;
    // Only the last recorded step has another learning rate.
    if (rate_is_fixed_ && change == seen.end() - 1) return;
    throw Unsupported("it uses a number that the host changes from step to step");
  }

  bool find_mirror(size_t index, const std::vector<std::vector<double>>& seen) {
    for (const Index mirror : steps_[0].mirrors) {
      for (const double sign : {1, -1}) {
        size_t step = 0;
        if (!std::ranges::all_of(seen, [&](const std::vector<double>& number) {
              const double value = sign * steps_[step++].origins[mirror].memory.values()[0];
              return std::abs(value - number[0]) <= 1e-9 * std::abs(value);
            }))
          continue;
        replacements_[index] = {mirror, sign};
        return true;
      }
    }
    return false;
  }

  void replace_numbers(Statement& statement) const {
    const std::vector<Access> recorded = statement.accesses;
    statement.value = statement.value.with_loads([&](const Term& load) {
      const auto found = replacements_.find(recorded[load.access].buffer);
      if (found == replacements_.end()) return Expr(load);
      const auto& [mirror, factor] = found->second;
      if (!mirror) return Expr(factor, load.type);
      statement.accesses[load.access].buffer = *mirror;
      return cast(factor * Expr::load(load.access, Type::kDouble), load.type);
    });
  }

  const Tape& tape_;
  std::span<const Recording> steps_;
  bool rate_is_fixed_;
  Graph graph_;
  std::map<Index, Replacement> replacements_;
};

}  // namespace

Graph steady_step(const Tape& tape, bool rate_is_fixed) {
  return SteadyStep(tape, rate_is_fixed).graph();
}

}  // namespace antiphase::compile
