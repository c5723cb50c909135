#include "dsp/path_effects.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

// Two references, of which the second may be recorded in other units, and three microphones.
class ReferenceLevels : public WithFolder {
 protected:
  StudyResult run(double unit, std::vector<std::string> settings) {
    recorded = reference;
    for (Index t = 0; t < recorded.frames; ++t) recorded(t, 1) *= unit;
    FirMatrix leak = feedback;
    for (Index l = 0; l < leak.taps; ++l) leak(1, 0, l) *= unit;
    save_npy("f.npy", leak);
    settings.insert(
        settings.begin(),
        {"reference=" + save_npy("x.npy", recorded), "disturbance=" + save_npy("d.npy", noise),
         "secondary=" + save_npy("s.npy", secondary), "secondary-axes=mic,source,tap", "rate=1000",
         "taps=6", "step=0.02", "precision=float64"});
    return run_settings("anc", settings, &errors);
  }

  Random random{311};
  Signal reference = random_signal(random, 4000, 2);
  FirMatrix secondary = random_filters(random, 3, 1, 4), control = random_filters(random, 1, 2, 5);
  FirMatrix feedback = scaled(random_filters(random, 2, 1, 3), 0.1);
  Signal noise = textbook_convolve(secondary, textbook_convolve(control, reference));
  Signal recorded, errors;
};

TEST_F(ReferenceLevels, TheRunSaysWhatUnequalLevelsCost) {
  const auto offers = testing::Contains(HasSubstr("--normalize-references"));
  const StudyResult unequal = run(0.01, {});
  EXPECT_LT(final_db(unequal), 10);
  EXPECT_THAT(unequal.cases[0].notes,
              AllOf(offers, testing::Contains(HasSubstr("2 is 40 dB weaker than reference 1"))));
  EXPECT_THAT(run(1, {}).cases[0].notes, Not(offers));
  EXPECT_THAT(run(0.01, {"algorithm=rls"}).cases[0].notes, Not(offers));
}

TEST_F(ReferenceLevels, NormalisedReferencesGiveTheSameErrorsInAnyUnits) {
  for (const char* loop : {"control=feedforward", "feedback=f.npy"}) {
    EXPECT_GT(final_db(run(1, {"normalize-references=true", loop})), 20) << loop;
    const Signal expected = errors;
    run(1e-4, {"normalize-references=true", loop});
    EXPECT_LT(relative_error(errors.values, expected.values), 1e-9) << loop;
  }
}

TEST_F(ReferenceLevels, WeightsGoOutAndComeInForTheFilesAsRecorded) {
  const FirMatrix weights = run(1e3, {"normalize-references=true"}).detail->weights;
  EXPECT_LT(
      relative_error(textbook_convolve(secondary, textbook_convolve(weights, recorded)).values,
                     noise.values),
      1e-3);
  const StudyResult again = run(
      1e3, {"normalize-references=true", "freeze=true", "weights=" + save_npy("w.npy", weights)});
  EXPECT_GT(again.outcomes[0].pooled().whole.reduction_db(), 60);
  EXPECT_LT(relative_error(again.detail->weights.values, weights.values), 1e-12);
}

}  // namespace
}  // namespace antiphase::test
