#include "antiphase/experiment/backend_choice.hpp"
#include "antiphase/experiment/registry.hpp"
#include "bench.hpp"

namespace antiphase::bench {

void add_gpu(Suite& suite) {
  if (!has_cuda_build() || !find_gpu()) return;
  const auto compare = [&](const std::string& name, const Setup& setup, Index runs,
                           Index cpu_frames, double target) {
    Setup on_gpu = setup, on_cpu = setup;
    on_gpu.backend = {.kernel = setup.backend.kernel,
                      .device = "cuda",
                      .cuda_kernel = true,
                      .threads = threads_of({})};
    on_cpu.scene.frames = cpu_frames;
    suite.entries.push_back({"GPU " + name, [=] { return time_closed_loop(on_gpu, runs); }});
    suite.entries.push_back(
        {"CPU " + name, [=] { return time_closed_loop(on_cpu, setup.backend.kernel ? 1 : runs); }});
    suite.ratios.push_back({"GPU " + name, "CPU " + name, target});
  };
  Setup paper = white_noise_setup({4, 4, 4, 512, 256}, 65536);
  compare("kernel, 1024 runs", paper, 1024, 65536, 50);
  paper.backend.kernel = false;
  paper.scene.frames = 32768;
  compare("autograd sgd, 256 runs", paper, 256, 256, 0);
  paper.scene.frames = 4096;
  paper.filter.optimizer = registry::find(registry::optimizers(), "optimizer", "adam");
  compare("autograd adam, 256 runs", paper, 256, 256, 20);
  Setup large = white_noise_setup({32, 32, 32, 512, 256}, 131072);
  large.backend.kernel = false;
  large.filter.block = 256;
  compare("autograd 32x32x32, block 256", large, 1, 16384, 20);
}

}  // namespace antiphase::bench
