#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

TEST(Engines, MatchTheTextbookLoopOnRandomSizes) {
  Random random(21);
  for (int round = 0; round < 16; ++round) {
    Problem problem = random_problem(random, 90, 401, round % 2 == 1);
    if (round % 4 >= 2) problem.l2 = 1e-3 / problem.step;
    if (round >= 8) problem.block = uniform(random, 2, 60);
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem);
    for (const Engine engine : kEngines) {
      expect_same(solve(setup_of(problem), problem.step, {engine, true}), expected, 1e-9);
      expect_same(solve(setup_of(problem), problem.step, {engine, false}), expected, 1e-4);
    }
  }
}

TEST(Engines, CarryTheirStateAcrossChunks) {
  Random random(22);
  for (const Index block : {1, 7, 100}) {
    Problem problem = random_problem(random, {6, 5, 7, 9, 31, 9001}, true);
    problem.block = block;
    const Solution expected = textbook_fxlms(problem);
    for (const Backend& backend : {kKernel64, kCompiled64, kAutograd64})
      expect_same(solve(setup_of(problem), problem.step, backend), expected, 1e-9);
  }
}

TEST(Engines, AdamWithL1AndL2MatchesTheTextbookLoop) {
  Random random(23);
  for (const Index block : {1, 40}) {
    Problem problem = random_problem(random, 30, 400, false);
    problem.l1 = 0.01;
    problem.l2 = 0.5;
    problem.block = block;
    expect_same(solve(setup_of(problem, "adam"), 1e-3, kAutograd64),
                textbook_fxlms(problem, textbook_adam(1e-3)), 1e-9);
  }
}

TEST(Engines, RunsInABatchDoNotAffectEachOther) {
  Random random(24);
  for (const Index block : {1, 5, 50}) {
    std::vector<Problem> problems(3, random_problem(random, 40, 300, true));
    std::vector<Chunk> chunks;
    for (Problem& problem : problems) {
      problem.block = block;
      problem.reference = random_signal(random, 300, problem.reference.channels);
      chunks.push_back({problem.reference, problem.disturbance, {}});
    }
    const auto setup = setup_of(problems[0]);
    for (const Engine engine : kEngines) {
      ClosedLoop loop =
          make_loop({setup.filter, setup.scene, {engine, true}}, std::vector(3, problems[0].step));
      const std::vector<Response> responses = loop.run(chunks);
      for (Index run = 0; run < 3; ++run)
        expect_same({responses[run].error, loop.model(run).weights}, textbook_fxlms(problems[run]),
                    1e-9);
    }
  }
}

}  // namespace
}  // namespace antiphase::test
