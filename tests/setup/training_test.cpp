#include "antiphase/experiment/registry.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class Training : public WithFolder {
 protected:
  // Stops at every chance, and goes on from the files each time.
  static Solution run_in_pieces(const std::string& job, const std::vector<std::string>& settings,
                                int& stops) {
    struct Impatient : Recorder {
      void progress(double /*fraction*/, double /*reduction_db*/) override { moved = true; }
      bool wants_stop() override { return moved; }
      bool moved = false;
    } observer;
    const Checkpoint checkpoint("checkpoint");
    checkpoint.remove();
    checkpoint.create(Study::plan(cases_of(job, settings)));
    for (stops = 0;; ++stops) {
      try {
        observer.moved = false;
        const StudyResult result = Study(checkpoint.load({}), observer, &checkpoint).run();
        return {observer.signal, result.detail->weights};
      } catch (const Interrupted&) {
        continue;
      }
    }
  }

  static void expect_exact_resume(const std::string& job,
                                  const std::vector<std::string>& settings) {
    SCOPED_TRACE(testing::PrintToString(settings));
    Signal errors;
    const StudyResult whole = run_settings(job, settings, &errors);
    int stops = 0;
    const Solution pieces = run_in_pieces(job, settings, stops);
    EXPECT_GT(stops, 0);
    EXPECT_TRUE(pieces.error.values == errors.values);
    EXPECT_TRUE(pieces.weights == whole.detail->weights);
  }
};

TEST_F(Training, EveryOptimizerResumesBitForBit) {
  for (const OptimizerType& type : registry::optimizers()) {
    expect_exact_resume("cancel", {"echo=mixed", "rate=500", "seconds=9", "engine=autograd",
                                   "optimizer=" + type.info.name});
  }
}

TEST_F(Training, TheKernelResumesBitForBit) {
  for (const char* algorithm : {"nlms", "vss-lms", "gass-lms", "rls"}) {
    expect_exact_resume("cancel", {"echo=mixed", "seconds=22000", "step=0.01", "engine=kernel",
                                   fmt::format("algorithm={}", algorithm)});
  }
  expect_exact_resume("anc", {"channels=2x3x4", "seconds=36", "taps=150", "step=0.001", "block=7",
                              "l2=0.01", "weighting=A"});
  expect_exact_resume("anc", {"channels=2x3x4", "seconds=2", "taps=150", "step=0.0001", "block=3",
                              "optimizer=adam", "l1=0.001", "loss=huber"});
  for (const std::string algorithm : {"anfis", "kalman"})
    expect_exact_resume("cancel", {"echo=mixed", "rate=500", "seconds=20", "engine=kernel",
                                   "algorithm=" + algorithm});
}

TEST_F(Training, SchedulesLimitsWeightingsAndEpochsResumeToo) {
  expect_exact_resume(
      "anc",
      {"channels=2x1x3", "seconds=0.6", "taps=20", "block=10", "optimizer=adam", "schedule=cosine",
       "weighting=A", "regularizer=power-limit:power=1e-4+smooth", "epochs=2", "train=0.6"});
  expect_exact_resume("anc", {"channels=1x1x1", "seconds=0.05", "taps=8", "algorithm=anfis"});
}

TEST_F(Training, TheKernelStaysExactAcrossItsSavingPoints) {
  Random random(141);
  Problem problem = random_problem(random, {1, 2, 3, 9, 5, 300'000}, true);
  problem.l2 = 0.01;
  expect_same(solve(setup_of(problem), problem.step, kKernel64), textbook_fxlms(problem), 1e-9);
}

TEST_F(Training, AnEpochIsARunWhoseWeightsStartTheNext) {
  Random random(142);
  const Problem problem = random_problem(random, {2, 3, 4, 9, 7, 300}, false);
  const FirMatrix once = textbook_fxlms(problem).weights;
  Signal frozen = textbook_convolve(problem.secondary, textbook_convolve(once, problem.reference));
  for (size_t i = 0; i < frozen.values.size(); ++i)
    frozen.values[i] = problem.disturbance.values[i] - frozen.values[i];
  const std::string given = "weights=" + save_npy("w.npy", once);
  for (const std::string engine : {"engine=kernel", "engine=autograd"}) {
    const auto run = [&](std::vector<std::string> more) {
      more.push_back(engine);
      Solution solution;
      solution.weights =
          run_settings("anc", settings_of(problem, more), &solution.error).detail->weights;
      return solution;
    };
    expect_same(run({"epochs=1", "freeze=true"}), {frozen, once}, 1e-9);
    expect_same(run({given, "freeze=true"}), {frozen, once}, 1e-9);
    expect_same(run({"epochs=2"}), run({given, "epochs=1"}), 1e-9);
    EXPECT_GT(relative_error(run({given}).weights.values, once.values), 0.1);
  }
}

TEST_F(Training, TheEnginesAgreeThroughEpochs) {
  const StudyResult result =
      run_settings("cancel", {"algorithm=nlms|vss-lms|gass-lms|rls", "seconds=10", "epochs=3",
                              "engine=both", "precision=float64"});
  for (const Outcome& outcome : result.outcomes)
    EXPECT_LT(outcome.engines.value().difference, 1e-9);
}

TEST_F(Training, RefusesWeightsThatDoNotFit) {
  const auto why = [](const std::vector<std::string>& settings) {
    return refusal([&] { cases_of("anc", settings); });
  };
  save_npy("w.npy", FirMatrix(4, 4, 30));
  EXPECT_THAT(why({"weights=w.npy", "channels=2x4x4"}), HasSubstr("4x2xN"));
  EXPECT_THAT(why({"weights=w.npy", "taps=10"}), HasSubstr("30 taps"));
  EXPECT_THAT(why({"weights=" + save("w.pt", "no pickle")}), HasSubstr("no plain dict"));
  EXPECT_THAT(why({"freeze=true"}), HasSubstr("--weights"));
}

}  // namespace
}  // namespace antiphase::test
