#include <fmt/format.h>
#include <hwy/targets.h>
#include "bench.hpp"

namespace antiphase::bench {
namespace {

const Shape kPaper{4, 4, 4, 512, 256};

void add_kernel(Suite& suite, const Shape& shape, Index frames, double target) {
  Problem problem = white_noise_problem(shape, frames);
  const std::string textbook = "textbook " + shape.name();
  compare(suite, "kernel lms " + shape.name(), problem, textbook, run_textbook_loop, frames / 32,
          target);
  if (target > 0 && (hwy::SupportedTargets() & HWY_AVX2) != 0) {
    const auto on_avx2 = [problem] {
      hwy::SetSupportedTargetsForTest(HWY_AVX2);
      const double seconds = run_ours(problem).seconds;
      hwy::SetSupportedTargetsForTest(0);
      return seconds;
    };
    suite.ratios.push_back(
        {suite.add("kernel lms " + shape.name() + ", AVX2", on_avx2), textbook, target / 2});
  }
  problem.setup.filter.eps = 1;
  suite.ratios.push_back(
      {suite.add("kernel nlms " + shape.name(), timed(problem)), textbook, target});
}

void add_autograd(Suite& suite) {
  Problem problem = white_noise_problem(kPaper, 131072);
  problem.setup.backend.engine = Engine::kAutograd;
  suite.ratios.push_back(
      {suite.add("autograd lms 4x4x4", timed(problem.with_frames(4096))),
       suite.add("eager floor 4x4x4", [] { return time_autograd_floor(kPaper, 4096); })});
  for (const Index block : {64, 512}) {
    problem.setup.filter.block = block;
    const std::string size = fmt::format(" 4x4x4, block {}", block);
    if (python_peers())
      compare(suite, "autograd lms" + size, problem, "adafilt" + size, python_solver("adafilt"),
              16384, 3);
  }
}

void add_wider_kernel(Suite& suite) {
  const Problem problem = white_noise_problem(kPaper, 65536);
  const std::string squared = "kernel lms " + kPaper.name();
  for (const std::string loss : {"sum(abs(e)^1.5)", "sum(log1p(e^2))"})
    suite.ratios.push_back(
        {suite.add("kernel 4x4x4, " + loss, timed(problem.with("loss", loss))), squared, 1 / 1.5});
  for (const auto& [part, spec] : {std::pair<std::string, std::string>{"optimizer", "adam"},
                                   {"optimizer", "sgd:momentum=0.9"},
                                   {"regularizer", "l1"}}) {
    const auto on_autograd = [](Problem same) {
      same.setup.backend.engine = Engine::kAutograd;
      return run_ours(same);
    };
    compare(suite, "compiled 4x4x4, " + spec, problem.with(part, spec), "autograd 4x4x4, " + spec,
            on_autograd, 2048, spec == "adam" ? 8 : 0);
  }
}

}  // namespace

void add_noise_control(Suite& suite) {
  add_kernel(suite, kPaper, 262144, 10);
  add_kernel(suite, {16, 16, 16, 512, 256}, 32768, 80);
  add_kernel(suite, {1, 1, 1, 512, 256}, 1048576, 0);
  add_kernel(suite, {1, 4, 4, 512, 256}, 262144, 0);
  add_kernel(suite, {3, 5, 7, 100, 2000}, 32768, 0);
  add_kernel(suite, {3, 5, 7, 1000, 100}, 131072, 0);
  add_autograd(suite);
  add_wider_kernel(suite);
}

}  // namespace antiphase::bench
