#include "dsp/path_effects.hpp"
#include "processors/path_modeller.hpp"
#include "signals/synthetic_paths.hpp"
#include "support/expect.hpp"
#include "support/recordings.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class OnlineModelling : public WithFolder {
 protected:
  StudyResult run_with(const FirMatrix& paths, const std::vector<std::string>& more) const {
    std::vector<std::string> settings{"primary=" + save_npy("p.npy", synthetic_primary_paths(3, 1)),
                                      "primary-axes=mic,source,tap",
                                      "secondary=" + save_npy("s.npy", paths),
                                      "secondary-axes=mic,source,tap",
                                      "noise=band",
                                      "rate=16000",
                                      "taps=160",
                                      "seconds=1.5",
                                      "online-modelling=-15"};
    settings.insert(settings.end(), more.begin(), more.end());
    return run_settings("anc", settings);
  }

  static const FilterSpec& filter_of(const StudyResult& result) {
    return result.cases[0].setup->filter;
  }

  FirMatrix secondary = synthetic_secondary_paths(3, 2);
};

TEST_F(OnlineModelling, DoesNotDependOnTheGainOfThePaths) {
  for (const std::string algorithm : {"algorithm=nlms", "algorithm=newton"}) {
    const double usual = final_db(run_with(secondary, {algorithm}));
    EXPECT_GT(usual, 6) << algorithm;
    for (const double gain : {1e3, 1e-3})
      EXPECT_NEAR(final_db(run_with(scaled(secondary, gain), {algorithm})), usual, 0.05) << gain;
  }
}

// The first paths are a decoy that nobody hears, since they are replaced after one sample. Whatever
// was read from them, and not learnt, would be wrong by a factor of 1,000 or more.
TEST_F(OnlineModelling, TakesNothingFromTheTruePaths) {
  const StudyResult plain = run_with(secondary, {});
  const StudyResult decoyed =
      run_with(scaled(delayed(secondary, 5).tap_range(0, secondary.taps), 1e-3),
               {"secondary-after=" + save_npy("later.npy", secondary), "change-at=0.0000625"});
  const FilterSpec &expected = filter_of(plain), &actual = filter_of(decoyed);
  EXPECT_NEAR(actual.modelling->probe / expected.modelling->probe, 1, 1e-3);
  EXPECT_NEAR(actual.eps.value() / expected.eps.value(), 1, 1e-3);
  EXPECT_NEAR(actual.levels.output / expected.levels.output, 1, 1e-3);
  EXPECT_EQ(decoyed.cases[0].step(), plain.cases[0].step());
  EXPECT_NEAR(final_db(decoyed), final_db(plain), 0.05);
}

TEST_F(OnlineModelling, PlaysTheProbeAtTheStatedLevel) {
  const StudyResult result = run_with(secondary, {"seconds=0.5"});
  const FilterSpec& filter = filter_of(result);
  const double heard = std::pow(filter.modelling->probe, 2) * energy(secondary.values) / 3;
  EXPECT_NEAR(decibels(heard, std::pow(filter.levels.disturbance, 2)), -15, 0.5);
}

TEST_F(OnlineModelling, FindsTheProbesLevelWithoutSaturatingTheLoudspeakers) {
  const double probe = filter_of(run_with(secondary, {})).modelling->probe;
  const StudyResult clipped = run_with(secondary, {fmt::format("saturation={}", probe)});
  EXPECT_NEAR(filter_of(clipped).modelling->probe / probe, 1, 0.05);
}

TEST_F(OnlineModelling, RefusesPathsThatItCannotHear) {
  EXPECT_THAT(refusal([&] {
                run_with(delayed(secondary, 200),
                         {"secondary-estimate=" + save_npy("short.npy", secondary)});
              }),
              HasSubstr("cannot hear the probe"));
}

TEST_F(OnlineModelling, MeasuresTheErrorOfItsEstimate) {
  const StudyResult result = run_with(secondary, {"mic-snr=10"});
  PathModeller modeller(*filter_of(result).modelling, 2, {});
  Chunk chunk = result.cases[0].setup->scene.open(0)(8 * modeller.chunk_length());
  Random random(221);
  const Signal probe = random_signal(random, chunk.reference.frames, 2);
  Response response{chunk.disturbance, probe};
  const Signal heard = textbook_convolve(scaled(secondary, 0.03), probe);
  std::ranges::transform(response.error.values, heard.values, response.error.row(0), std::minus());
  modeller.learn(chunk.reference, response);
  EXPECT_NEAR(20 * std::log10(modeller.estimate().uncertainty),
              misalignment_db(modeller.estimate().paths, scaled(secondary, 0.03)), 2);
}

// The kernel's RLS takes no secondary path, and a learnt Ŝ is one even if the true path is unity.
TEST_F(OnlineModelling, ChoosesAnEngineThatCoversALearntPath) {
  EXPECT_NE(cases_of("anc", {"primary=" + save_npy("p.npy", Array{{3}, {0, 0, 1}}),
                             "secondary=" + save_npy("s.npy", Array{{1}, {1}}), "rate=4000",
                             "seconds=0.5", "taps=4", "online-modelling=-15", "algorithm=rls"})[0]
                .setup->backend.engine,
            Engine::kKernel);
}

using OnlineModellingRecordings = AncRecordings;

TEST_F(OnlineModellingRecordings, NewtonWorksWithAFaintProbe) {
  const StudyResult result =
      run_on("rig_1x4x4", "Aircraft", {"algorithm=newton", "online-modelling=-25", "seconds=6"});
  ASSERT_FALSE(result.diverged());
  EXPECT_GT(final_db(result), 12);
}

}  // namespace
}  // namespace antiphase::test
