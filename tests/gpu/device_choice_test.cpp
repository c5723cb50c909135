#include "setup/backend_choice.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

const Gpu kCard{"Test card", 16e9, true};

Case on_card(const std::vector<std::string>& settings, const std::string& device, Index runs,
             const Gpu& gpu = kCard) {
  std::vector<std::string> all{"seconds=0.01", "step=0.001", "device=cpu",
                               fmt::format("trials={}", runs)};
  all.insert(all.end(), settings.begin(), settings.end());
  Case one = cases_of("anc", all)[0];
  one.experiment.device = device;
  auto setup = *one.setup;
  setup.backend = choose_backend(one.experiment, setup, {runs, gpu}, one.notes);
  one.setup = std::make_shared<const Setup>(setup);
  return one;
}

std::string choice(const std::vector<std::string>& settings, const std::string& device,
                   Index runs) {
  const Case one = on_card(settings, device, runs);
  return std::string(one.setup->backend.engine_name()) +
         (one.setup->backend.on_gpu() ? " on the GPU" : " on the CPU");
}

TEST(DeviceChoice, AutoTakesTheGpuOnlyForALargeJobAndSaysSo) {
  EXPECT_EQ(choice({}, "auto", 1), "kernel on the CPU");
  EXPECT_EQ(choice({}, "auto", 1024), "kernel on the GPU");
  EXPECT_EQ(choice({"saturation=1"}, "auto", 1024), "kernel on the CPU");
  EXPECT_EQ(choice({"optimizer=rmsprop"}, "auto", 1), "compiled on the CPU");
  EXPECT_EQ(choice({"optimizer=rmsprop"}, "auto", 256), "autograd on the GPU");
  EXPECT_EQ(choice({"optimizer=rmsprop", "channels=32x32x32", "block=256"}, "auto", 1),
            "autograd on the GPU");
  EXPECT_EQ(choice({"optimizer=rmsprop", "online-modelling=-15"}, "auto", 256),
            "compiled on the CPU");
  EXPECT_THAT(on_card({}, "auto", 1024).notes, testing::Contains("It runs on the Test card."));
  EXPECT_THAT(on_card({}, "auto", 1).notes, testing::Contains(HasSubstr("on the CPU")));
}

TEST(DeviceChoice, ANamedDeviceIsTakenOrRefusedWithItsRemedy) {
  EXPECT_EQ(choice({}, "cpu", 1024), "kernel on the CPU");
  EXPECT_EQ(choice({}, "cuda", 1), "kernel on the GPU");
  EXPECT_EQ(choice({"optimizer=vss"}, "cuda", 1), "autograd on the GPU");
  EXPECT_THAT(refusal([] { choice({"optimizer=vss", "engine=kernel"}, "cuda", 1); }),
              HasSubstr("it does not cover the optimizer vss"));
  EXPECT_THAT(refusal([] { choice({"effect=tanh", "engine=kernel"}, "cuda", 1); }),
              HasSubstr("it does not cover the effect tanh"));
  if (find_gpu()) return;
  EXPECT_THAT(refusal([] { cases_of("anc", {"device=cuda"}); }),
              HasSubstr(has_cuda_build() ? "nvidia-smi" : "scripts/run --cuda"));
}

TEST(DeviceChoice, ABatchPastTheCardsMemoryIsSplit) {
  EXPECT_EQ(plan_batches({on_card({}, "cuda", 1024)}).size(), 1);
  const std::vector<Batch> jobs =
      plan_batches({on_card({}, "cuda", 1024, {"Small card", 1e9, true})});
  EXPECT_GT(jobs.size(), 4);
  size_t runs = 0;
  for (const Batch& job : jobs) runs += job.runs.size();
  EXPECT_EQ(runs, 1024);
}

}  // namespace

}  // namespace antiphase::test
