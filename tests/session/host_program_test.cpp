// What a program that links the library can add to it, and what a call must leave alone.
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <torch/optim/sgd.h>

#include <future>

#include "antiphase/experiment/registry.hpp"
#include "antiphase/experiment/study.hpp"
#include "antiphase/losses/loss.hpp"
#include "antiphase/models/fir.hpp"
#include "antiphase/optim/torch_optimizer.hpp"
#include "antiphase/plant/effect.hpp"
#include "simulation/operation_threads.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

Experiment small_run() {
  Experiment experiment;
  experiment.channels = "1x2x3";
  experiment.noise = "white";
  experiment.seconds = 0.1;
  experiment.taps = 24;
  experiment.algorithm = "lms";
  experiment.step = 1e-3;
  experiment.precision = "float64";
  return experiment;
}

// Gradient descent with `factor` times the step.
OptimizerType scaled_descent(const std::string& name, double factor) {
  return {.info = {name, "", {}},
          .make =
              [factor](const Options&, const OptimizerContext& context) {
                return std::make_shared<torch::optim::SGD>(context.controller.parameters(),
                                                           factor * context.step);
              },
          .default_step = [factor](const Options&,
                                   const StepHints& hints) { return hints.step / factor; },
          .sets_its_own_rate = true};
}

using OpenRegistry = CommandTest;

// Half the loss, four times the step and half the gain make leaky McFxLMS, but only if all act.
TEST_F(OpenRegistry, EveryKindOfComponentTakesPartInARun) {
  const double half = 0.5;
  int models_made = 0;
  registry::add_model({{"my-fir", "", {}}, [&](const Options&, const ModelContext& context) {
                         ++models_made;
                         return std::make_shared<Fir>(context.runs, context.references,
                                                      context.sources, context.taps,
                                                      context.tensors);
                       }});
  registry::add_loss({{"my-loss", "", {}}, [half](const Options&, const LossContext&) {
                        return make_loss([half](const LossInput& in) {
                          return in.error.square().sum() * (half / 2);
                        });
                      }});
  registry::add_regularizer({{"my-leak", "", {}}, [](const Options&, const LossContext&) {
                               return make_loss([](const LossInput& in) {
                                 return in.controller.weights().square().sum();
                               });
                             }});
  registry::add_optimizer(scaled_descent("my-descent", 4));
  registry::add_effect({{"my-gain", "", {{"gain", "0.5", ""}}},
                        [](const Options& options, const EffectContext& context) {
                          return make_pointwise_effect(
                              context,
                              [gain = options.number("gain")](const auto& y) { return y * gain; });
                        }});
  registry::add_algorithm({{"mine", "", {}}, "my-fir", "my-loss", "my-descent"});

  Experiment own = small_run(), built_in = small_run();
  own.algorithm = "mine";
  own.effect = "my-gain";
  own.regularizer = "my-leak";
  built_in.l2 = 8;
  const Result result = run(own, {.keep_errors = true});
  EXPECT_LT(
      relative_error(result.errors.values, run(built_in, {.keep_errors = true}).errors.values),
      1e-9);
  EXPECT_GT(models_made, 0);
  EXPECT_EQ(result.cases[0].experiment.effect, "my-gain:gain=0.5");
}

TEST_F(OpenRegistry, EntriesStayWhereTheyAreAndNamesAreNotTakenTwice) {
  const OptimizerType* first = &registry::optimizers().front();
  for (int i = 0; i < 200; ++i)
    registry::add_optimizer(scaled_descent(fmt::format("many{}", i), 1));
  EXPECT_EQ(&registry::optimizers().front(), first);

  const auto adding = [](const char* name) {
    return refusal([&] { registry::add_optimizer(scaled_descent(name, 1)); });
  };
  EXPECT_THAT(adding("adam"), HasSubstr("'adam' is already registered"));
  EXPECT_THAT(adding("many7"), HasSubstr("already registered"));
  EXPECT_THAT(adding("Mine:2"), HasSubstr("cannot be named"));
  EXPECT_THAT(refusal([] { registry::add_model({{"empty", "", {}}, nullptr}); }),
              HasSubstr("`make`"));
  EXPECT_THAT(
      refusal([] { registry::add_algorithm({{"fxlms", "", {}}, "fir", "squared", "sgd"}); }),
      HasSubstr("already registered"));
  EXPECT_THAT(refusal([] { registry::add_algorithm({{"new", "", {}}, "fir", "squared", "adan"}); }),
              HasSubstr("no optimizer 'adan'"));
}

TEST_F(OpenRegistry, AComparisonWithAnOwnOptimizerResumesAndIsReported) {
  struct Impatient : Observer {
    bool wants_stop() override { return done > 0.3; }
    void progress(double fraction, double /*reduction_db*/) override { done = fraction; }
    double done = 0;
  } impatient;
  registry::add_optimizer(scaled_descent("doubled", 2));
  Experiment base = small_run();
  base.threads = 1;
  base.seconds = 1;
  base.block = 16;
  base.step = 1e-4;
  const auto cases = sweep(base, {{"optimizer", {"doubled", "sgd"}}});
  EXPECT_THROW(compare(cases, {.folder = "o", .observer = &impatient}), Interrupted);
  EXPECT_THAT(refusal([&] { compare(cases, {.folder = "o"}); }), HasSubstr("unfinished run"));
  const Result resumed = compare(cases, {.folder = "o", .resume = true});
  EXPECT_EQ(resumed.outcomes[0].pooled().whole.error,
            compare(cases).outcomes[0].pooled().whole.error);
  EXPECT_EQ(summary("o")["cases"].size(), 2);
  EXPECT_THAT(io::read_file("o/report.html"), HasSubstr("doubled"));
}

// ATen's count and MKL's on this thread. Without MKL, both are ATen's.
std::pair<int, int> thread_counts() {
  const int aten = at::get_num_threads();
  const auto mkl = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MKL_Get_Max_Threads"));
  return {aten, mkl != nullptr ? mkl() : aten};
}

TEST(Threads, ACallLimitsItsOwnThreadAndLeavesTheHostsCountAlone) {
  struct Counter : Observer {
    void progress(double /*fraction*/, double /*reduction_db*/) override {
      during = thread_counts();
    }
    std::pair<int, int> during;
  } counter;
  at::set_num_threads(3);
  Experiment experiment = small_run();
  experiment.bound = "true";
  run(experiment, {.observer = &counter});
  EXPECT_EQ(counter.during, std::pair(1, 1));
  EXPECT_EQ(thread_counts(), std::pair(3, 3));
  EXPECT_EQ(std::async(std::launch::async, thread_counts).get(), std::pair(3, 3));
}

TEST(Threads, LargeOperationsStartNoThreadsWithinALimitOfOne) {
  const auto running = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto started_by_work = [&](Index limit) {
    const OperationThreads threads(limit);
    const auto before = running();
    const torch::Tensor square = torch::ones({512, 512});
    square.matmul(square).exp().sum();
    return running() - before;
  };
  at::set_num_threads(3);
  // A thread that has not used LibTorch yet would take the host's count at its first operation.
  EXPECT_EQ(std::async(std::launch::async, started_by_work, 1).get(), 0);
  EXPECT_GT(std::async(std::launch::async, started_by_work, 8).get(), 0);
}

}  // namespace
}  // namespace antiphase::test
