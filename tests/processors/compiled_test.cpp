#include "processors/compiled.hpp"

#include <fmt/ranges.h>

#include "core/expression.hpp"
#include "support/components.hpp"
#include "support/expect.hpp"
#include "support/pieces.hpp"

namespace antiphase::test {
namespace {

// The compiled errors, from a run that is stopped and resumed halfway, and the eager ones.
void expect_compiled_like_eager(Setup setup, double step) {
  setup.backend = kCompiled64;
  ASSERT_EQ(plan_compiling(setup.task()).why_eager, "");
  setup.filter.chunk_length = round_up(100, setup.filter.block);
  setup.scene.frames = std::min<Index>(setup.scene.frames, 351);
  const Solution compiled = solve(setup, step, kCompiled64);
  EXPECT_LT(relative_error(compiled.error.values, solve(setup, step, kAutograd64).error.values),
            1e-9);
  EXPECT_EQ(solve_in_pieces(setup, step).values, compiled.error.values);
}

TEST(CompiledStep, MatchesEagerForEveryComponentAndResumesBitForBit) {
  for (const auto& [job, settings] : runs_of_every_component()) {
    SCOPED_TRACE(fmt::format("{}", fmt::join(settings, " ")));
    const Case one = cases_of(job, settings)[0];
    const FilterSpec& spec = one.setup->filter;
    if (!spec.model.type->in_subbands && !spec.optimizer.type->holds_curvature)
      expect_compiled_like_eager(*one.setup, one.step());
  }
}

TEST(CompiledStep, FollowsEveryScheduleAndTheOptionsOfEveryOptimizer) {
  Random random(311);
  const Problem problem = random_problem(random, {2, 3, 1, 11, 5, 300}, true);
  const std::array optimizers{"adamw:amsgrad=true,decay=0.3", "adagrad:decay=0.01,initial=0.1",
                              "rmsprop:centered=true,momentum=0.5",
                              "sgd:momentum=0.9,nesterov=true"};
  for (size_t i = 0; const ScheduleType& schedule : schedule_types()) {
    SCOPED_TRACE(schedule.info.name);
    auto setup = setup_of(problem, optimizers[i++ % optimizers.size()]);
    setup.filter.duration = 0.3;
    setup.filter.schedule = registry::find(schedule_types(), "schedule", schedule.info.name);
    expect_compiled_like_eager(setup, 1e-3);
  }
}

TEST(CompiledStep, KeepsEpochsAndFrozenWeightsInAClosedLoop) {
  for (const std::string freeze : {"freeze=true", "freeze=false"}) {
    const std::vector<std::string> settings{
        "channels=1x2x1", "taps=12",           "noise=white",       "seconds=0.03",
        "step=1e-4",      "precision=float64", "optimizer=adam",    "epochs=2",
        "block=7",        "control=hybrid",    "estimate-gain=0.8", freeze};
    std::array<Signal, 2> errors;
    for (size_t i = 0; const char* engine : {"engine=compiled", "engine=autograd"}) {
      std::vector<std::string> all = settings;
      all.emplace_back(engine);
      run_settings("anc", all, &errors[i++]);
    }
    EXPECT_LT(relative_error(errors[0].values, errors[1].values), 1e-9) << freeze;
  }
}

// Arithmetic that is bounded, and smooth where the run goes, so that rounding does not grow.
std::string random_term(Random& random, const std::string& variable, int depth) {
  if (depth == 0)
    return uniform(random, 0, 3) > 0 ? variable
                                     : fmt::format("({} + 0.{})", variable, uniform(random, 1, 9));
  const std::string a = random_term(random, variable, depth - 1),
                    b = random_term(random, variable, depth - 1);
  const std::vector<std::string>& functions = Expression::pointwise_functions();
  const std::array terms{fmt::format("{}(1 + tanh({})/2)",
                                     functions[uniform(random, 0, std::ssize(functions) - 1)], a),
                         fmt::format("({} - {}*0.3)", a, b),
                         fmt::format("atan({}*{})", a, b),
                         fmt::format("({}/(2 + sin({})))", a, b),
                         fmt::format("(2 + cos({}))^(1.{})", a, uniform(random, 0, 9)),
                         fmt::format("max({}, 0.7 - mean({}))", a, b),
                         fmt::format("({}/(1 + norm({})))", a, b)};
  return terms[uniform(random, 0, terms.size() - 1)];
}

TEST(CompiledStep, MatchesEagerForRandomTypedLosses) {
  Random random(312);
  for (int round = 0; round < 16; ++round) {
    Problem problem = random_problem(random, 40, 150, round % 2 == 1);
    problem.block = round % 4 == 3 ? uniform(random, 2, 9) : 1;
    const std::string loss =
        fmt::format("sum({}^2) + 0.01*mean({}^2) + 0.001*sum({}^2)", random_term(random, "e", 3),
                    random_term(random, "y", 2), random_term(random, "w", 1));
    SCOPED_TRACE(loss + " " + problem.describe());
    expect_compiled_like_eager(setup_of(problem, "sgd", loss), problem.step / 10);
  }
}

}  // namespace
}  // namespace antiphase::test
