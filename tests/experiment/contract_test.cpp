// What every model, loss and optimizer owes. The registry supplies the cases.
#include "antiphase/experiment/registry.hpp"
#include "processors/gpu.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/pieces.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using Pair = std::tuple<std::string, std::string>;

template <class Type>
std::vector<std::string> names_of(const std::deque<Type>& types) {
  std::vector<std::string> names(types.size());
  std::ranges::transform(types, names.begin(), [](const Type& type) { return type.info.name; });
  return names;
}

// One test for each model and optimizer, over every loss.
class Combination : public WithFolder, public testing::WithParamInterface<Pair> {
 protected:
  static constexpr Index kFrames = 1200;

  void SetUp() override {
    Random random(131);
    const Signal reference = random_signal(random, subbands() ? 4 * kFrames : kFrames, 1);
    FirMatrix path = random_filters(random, 2, 1, subbands() ? 30 : 4);
    save_npy("x.npy", reference);
    save_npy("d.npy", textbook_convolve(path, reference));
    save_npy("unrelated.npy", random_signal(random, reference.frames, 1));
  }

  static bool subbands() {
    return registry::find(registry::models(), "model", std::get<0>(GetParam())).type->in_subbands;
  }

  static std::vector<Case> cases(const std::string& loss, const std::string& reference = "x.npy") {
    return cases_of("cancel",
                    {"reference=" + reference, "mixture=d.npy", "rate=1000",
                     subbands() ? "taps=48" : "taps=4", "model=" + std::get<0>(GetParam()),
                     "optimizer=" + std::get<1>(GetParam()), "loss=" + loss, "engine=autograd",
                     "threads=1", std::get<1>(GetParam()) == "kalman" ? "block=1" : "block=2"});
  }

  // Stops after a short first chunk, and goes on in another simulation.
  static bool resumes_exactly(const Case& one) {
    auto setup = *one.setup;
    setup.filter.chunk_length = 64;
    Simulation first(setup, {{0, one.step()}}), second(setup, {{0, one.step()}});
    first.advance();
    second.resume(first.progress(), first.loop().save());
    first.advance();
    second.advance();
    return first.measured(0) > 0 &&
           first.response(0).error.values == second.response(0).error.values;
  }

  // The errors when the signals after `frames` are changed.
  static Signal errors_with_another_future(antiphase::Setup setup, double step, Index frames) {
    const Chunk whole = setup.scene.open(0)(setup.scene.frames);
    setup.scene.frames = frames + 100;
    setup.scene.open = side_by_side(source_of("", whole.reference.slice(0, frames), 0),
                                    source_of("", whole.disturbance.slice(0, frames), 0));
    return solve(setup, step, setup.backend).error;
  }
};

TEST_P(Combination, KeepsTheContract) {
  const auto& optimizer =
      *registry::find(registry::optimizers(), "optimizer", std::get<1>(GetParam())).type;
  for (const std::string& loss : names_of(registry::losses())) {
    SCOPED_TRACE(loss);
    const bool allowed =
        (!optimizer.least_squares || (loss == "squared" && optimizer.in_subbands == subbands())) &&
        (!optimizer.holds_curvature || std::get<0>(GetParam()) == "fir");
    const std::string reason = refusal([&] { cases(loss); });
    if (!allowed) {
      EXPECT_THAT(reason, AllOf(HasSubstr("optimizer"), HasSubstr(". Use ")));
      continue;
    }
    ASSERT_EQ(reason, "accepted");

    Recorder recorder;
    const StudyResult result = Study(Study::plan(cases(loss)), recorder).run();
    EXPECT_GT(final_db(result), 6) << "It does not converge at its default step.";

    const Index known = 200 - result.cases[0].latency();
    EXPECT_LT(relative_error(
                  errors_with_another_future(*result.cases[0].setup, result.cases[0].step(), 200)
                      .slice(0, known)
                      .values,
                  recorder.signal.slice(0, known).values),
              1e-5)
        << "It is not causal.";

    Observer silent;
    std::vector<Case> unrelated = cases(loss, "unrelated.npy");
    auto shorter = std::make_shared<antiphase::Setup>(*unrelated[0].setup);
    shorter->scene.frames /= 3;
    unrelated[0].setup = shorter;
    const Score score = Study(Study::plan(unrelated), silent).run().outcomes[0].scores[0];
    EXPECT_FALSE(score.diverged);
    EXPECT_LT(score.whole.reduction_db(), 0.2) << "It cancels what the reference does not explain.";

    EXPECT_TRUE(resumes_exactly(result.cases[0]));
  }
}

// Each implementation that supports a combination must give eager autograd's numbers, be causal,
// and resume bit for bit. Losses do not meet the plant, so only the first is also tried without
// one.
TEST_P(Combination, HoldsForEveryImplementation) {
  const auto& [model, optimizer] = GetParam();
  Random random(132);
  save_npy("secondary.npy", random_filters(random, 2, 3, 5));
  Index runs = 0;
  for (const std::string& loss : names_of(registry::losses())) {
    for (const std::string job : {"cancel", "anc"}) {
      if (job == "cancel" && loss != registry::losses().front().info.name) continue;
      std::vector<std::string> settings{"reference=x.npy",
                                        "rate=1000",
                                        "seconds=0.3",
                                        subbands() ? "taps=48" : "taps=4",
                                        "model=" + model,
                                        "optimizer=" + optimizer,
                                        "loss=" + loss,
                                        "engine=autograd",
                                        "precision=float64",
                                        "step=1e-4",
                                        job == "anc" ? "disturbance=d.npy" : "mixture=d.npy"};
      if (job == "anc")
        settings.insert(settings.end(),
                        {"secondary=secondary.npy", "secondary-axes=mic,source,tap"});
      if (refusal([&] { cases_of(job, settings); }) != "accepted") continue;
      const Case one = cases_of(job, settings)[0];
      const Signal expected = solve(*one.setup, one.step(), kAutograd64).error;
      for (const Implementation& implementation : implementations()) {
        auto setup = *one.setup;
        setup.backend = {.engine = implementation.engine,
                         .float64 = true,
                         .device = implementation.is_cuda_kernel ? "cuda" : "cpu",
                         .cuda_kernel = implementation.is_cuda_kernel};
        if ((implementation.is_cuda_kernel && !has_cuda_build()) ||
            !implementation.why_unsupported(setup.task()).empty())
          continue;
        SCOPED_TRACE(fmt::format("{} in {}, with {}", implementation.name, job, loss));
        ++runs;
        EXPECT_LT(
            relative_error(solve(setup, one.step(), setup.backend).error.values, expected.values),
            1e-9);
        const Index known = 200 - one.latency();
        EXPECT_LT(relative_error(
                      errors_with_another_future(setup, one.step(), 200).slice(0, known).values,
                      expected.slice(0, known).values),
                  1e-9)
            << "It is not causal.";
        // In subbands a chunk must be whole hops, as an eighth of the usual one is.
        setup.filter.chunk_length =
            subbands() ? make_loop(setup.task(), std::array{one.step()}).pace().chunk / 8
                       : round_up(128, setup.filter.block);
        EXPECT_EQ(solve_in_pieces(setup, one.step()).values,
                  solve(setup, one.step(), setup.backend).error.values);
      }
    }
  }
  EXPECT_EQ(runs > 0, refusal([] { cases("squared"); }) == "accepted");
}

INSTANTIATE_TEST_SUITE_P(, Combination,
                         testing::Combine(testing::ValuesIn(names_of(registry::models())),
                                          testing::ValuesIn(names_of(registry::optimizers()))),
                         [](const auto& info) {
                           return std::get<0>(info.param) + "_" + std::get<1>(info.param);
                         });

}  // namespace
}  // namespace antiphase::test
