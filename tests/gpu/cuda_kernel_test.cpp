#include "processors/cuda_kernel.hpp"
#include "processors/gpu.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/host_cuda.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

// Every test runs the same source on host threads and, where there is one, on the GPU.
class CudaKernel : public testing::TestWithParam<std::string> {
 protected:
  static bool on_gpu() { return GetParam() == "gpu"; }

  void SetUp() override {
    if (on_gpu() && !(has_cuda_build() && find_gpu()))
      GTEST_SKIP() << "No GPU, or not the CUDA build.";
  }

  template <class T>
  static ClosedLoop loop_of(const Problem& problem, const std::vector<double>& steps,
                            size_t room = 1 << 20) {
    const auto setup = setup_of(problem);
    const Backend backend{.float64 = sizeof(T) == 8, .cuda_kernel = true, .threads = 2};
    const Task task{setup.filter, setup.scene, backend};
    if (on_gpu()) return make_loop(task, steps);
    const auto on_host = [room](const auto& batch) {
      kernel::run_on_host_threads(batch, 64, room);
    };
    return {just(make_batch_processor<T>(task, steps, on_host)), setup.scene, backend.float64};
  }

  static Chunk chunk_of(const Problem& problem) {
    return {problem.reference, problem.disturbance, {}};
  }

  // In two launches, cut at a whole block.
  static Solution solve_on(ClosedLoop loop, const Problem& problem) {
    const Index cut = round_up(problem.reference.frames / 3, problem.block);
    Signal error = loop.run(std::array{chunk_of(problem).slice(0, cut)})[0].error;
    error.append(
        loop.run(std::array{chunk_of(problem).slice(cut, problem.reference.frames - cut)})[0]
            .error);
    return {error, loop.model(0).weights};
  }
};

TEST_P(CudaKernel, MatchesTheTextbookLoopOnRandomSizes) {
  Random random(201);
  for (int round = 0; round < 8; ++round) {
    Problem problem =
        random_problem(random, round % 3 == 0 ? 140 : 40, on_gpu() ? 1201 : 131, round % 2 == 1);
    if (round % 4 >= 2) problem.l2 = 1e-3 / problem.step;
    if (round >= 4) problem.block = uniform(random, 2, 70);
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem);
    expect_same(solve_on(loop_of<double>(problem, {problem.step}), problem), expected, 1e-9);
    expect_same(solve_on(loop_of<float>(problem, {problem.step}), problem), expected, 1e-4);
  }
}

// On a GPU, first the weights and then the state too are past any card's shared memory.
TEST_P(CudaKernel, WorksInGlobalMemoryWhenSharedIsTooSmall) {
  Random random(202);
  for (const size_t room : {1400, 0}) {
    const Sizes large = room > 0 ? Sizes{4, 5, 3, 1700, 9, 300} : Sizes{2, 9, 3, 5, 1900, 300};
    const Problem problem =
        random_problem(random, on_gpu() ? large : Sizes{2, 3, 1, 200, 9, 130}, true);
    expect_same(solve_on(loop_of<double>(problem, {problem.step}, room), problem),
                textbook_fxlms(problem), 1e-9);
  }
}

TEST_P(CudaKernel, GivesEachRunItsOwnSignalsAndStep) {
  Random random(203);
  std::vector<Problem> problems(on_gpu() ? 300 : 3,
                                random_problem(random, {2, 1, 3, 1, 1, 112}, false));
  std::vector<Chunk> chunks;
  std::vector<double> steps;
  for (Problem& problem : problems) {
    problem.reference = random_signal(random, 112, 2);
    steps.push_back(problem.step /= static_cast<double>(steps.size() + 1));
    chunks.push_back(chunk_of(problem));
  }
  ClosedLoop loop = loop_of<double>(problems[0], steps);
  const std::vector<Response> responses = loop.run(chunks);
  for (Index run = 0; run < std::ssize(steps); ++run)
    expect_same({responses[run].error, loop.model(run).weights}, textbook_fxlms(problems[run]),
                1e-9);
}

TEST_P(CudaKernel, StaysExactThroughDigitalSilenceWithATinyEps) {
  Random random(204);
  Problem problem = random_problem(random, {2, 3, 1, 21, 9, 400}, true);
  problem.eps = 1e-12;
  std::fill(problem.reference.row(200), problem.reference.row(300), 0);
  expect_same(solve_on(loop_of<float>(problem, {problem.step}), problem), textbook_fxlms(problem),
              1e-4);
}

TEST_P(CudaKernel, TradesSnapshotsWithTheCpuKernel) {
  Random random(205);
  const Problem problem = random_problem(random, {3, 2, 1, 30, 17, 210}, true);
  const auto setup = setup_of(problem);
  std::array loops{loop_of<double>(problem, {problem.step}),
                   make_loop({setup.filter, setup.scene, kKernel64}, std::array{problem.step})};
  Signal error;
  for (Index part = 0; part < 3; ++part) {
    if (part > 0) loops[part % 2].load(loops[1 - part % 2].save());
    error.append(loops[part % 2].run(std::array{chunk_of(problem).slice(70 * part, 70)})[0].error);
  }
  expect_same({error, loops[0].model(0).weights}, textbook_fxlms(problem), 1e-9);
}

INSTANTIATE_TEST_SUITE_P(, CudaKernel, testing::Values("host", "gpu"),
                         [](const auto& info) { return info.param; });

}  // namespace

}  // namespace antiphase::test
