#include "bench.hpp"
#include "setup/backend_choice.hpp"

namespace antiphase::bench {

void add_gpu(Suite& suite) {
  if (!has_cuda_build() || !find_gpu()) return;
  const auto add = [&](const std::string& name, Problem problem, Index runs, Index cpu_frames,
                       double target) {
    const bool kernel = !problem.setup.backend.is_eager();
    const std::string on_cpu =
        suite.add("CPU " + name, timed(problem.with_frames(cpu_frames), kernel ? 1 : runs));
    problem.setup.backend = {.engine = problem.setup.backend.engine,
                             .device = "cuda",
                             .cuda_kernel = true,
                             .threads = threads_of({})};
    suite.ratios.push_back({suite.add("GPU " + name, timed(problem, runs)), on_cpu, target});
  };
  Problem paper = white_noise_problem({4, 4, 4, 512, 256}, 32768);
  add("kernel, 1024 runs", paper, 1024, 32768, 50);
  paper.setup.backend.engine = Engine::kAutograd;
  add("autograd sgd, 256 runs", paper, 256, 256, 0);
  add("autograd adam, 256 runs", paper.with("optimizer", "adam").with_frames(4096), 256, 256, 20);
  Problem large = white_noise_problem({32, 32, 32, 512, 256}, 131072);
  large.setup.backend.engine = Engine::kAutograd;
  large.setup.filter.block = 256;
  add("autograd 32x32x32, block 256", large, 1, 16384, 20);
}

}  // namespace antiphase::bench
