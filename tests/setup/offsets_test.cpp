#include <numbers>

#include "report/summary.hpp"
#include "signals/offsets.hpp"
#include "support/closed_loop.hpp"
#include "support/command.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

Offsets offsets_in(const Signal& signal) {
  return find_offsets(source_of("", signal, 1), signal.frames);
}

Signal raised(Signal signal, const std::vector<double>& levels, Index from = 0) {
  for (Index t = from; t < signal.frames; ++t) {
    for (Index channel = 0; channel < signal.channels; ++channel)
      signal(t, channel) += levels[channel];
  }
  return signal;
}

TEST(FindOffsets, TakesNoSlowToneRedNoiseOrSpeechForOne) {
  Random random(301);
  for (int rung = 0; rung < 39; ++rung) {
    const double cycles = 0.5 * std::pow(1.17, rung);
    for (const double phase : {0.0, 0.8, 1.6, 2.4}) {
      Signal tone(4000, 1);
      for (Index t = 0; t < tone.frames; ++t)
        tone(t, 0) =
            std::sin(2 * std::numbers::pi * cycles * static_cast<double>(t) / 4000 + phase);
      EXPECT_LT(offsets_in(tone).strength, 0.05) << cycles << " cycles from " << phase;
    }
  }
  for (const double pole : {0.0, 0.9, 0.99, 0.999, 1.0}) {
    Index mistaken = 0;
    for (Index trial = 0; trial < 100; ++trial) {
      Signal noise = random_signal(random, 4000, 1);
      for (Index t = 1; t < noise.frames; ++t) noise(t, 0) += pole * noise(t - 1, 0);
      mistaken += offsets_in(noise).strength > 0 ? 1 : 0;
    }
    // A walk that leaves zero early and stays away cannot be told from an offset.
    EXPECT_LE(mistaken, pole > 0.99 ? 5 : 0) << pole;
  }
  EXPECT_EQ(offsets_in(babble(random, 48000)).strength, 0);
}

TEST(FindOffsets, FindsEachChannelsLevelItsStepsAndItsPadding) {
  Random random(302);
  Signal signal = raised(random_signal(random, 6000, 4), {2048, -0.5, 0, 0});
  signal = raised(raised(signal, {0, 0, 30, 0}, 3011), {0, 0, -50, 0}, 4500);
  for (Index t = 0; t < signal.frames; ++t) signal(t, 3) = 0.1;
  signal = signal.slice(-7, 6040);
  const Offsets found = offsets_in(signal);
  const std::vector<Offset> expected{{0, 7, 6007, 2048},  {1, 7, 6007, -0.5},   {2, 7, 3018, 0},
                                     {2, 3018, 4507, 30}, {2, 4507, 6007, -20}, {3, 7, 6007, 0.1}};
  ASSERT_EQ(found.means.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(std::tie(found.means[i].channel, found.means[i].first, found.means[i].end),
              std::tie(expected[i].channel, expected[i].first, expected[i].end));
    EXPECT_NEAR(found.means[i].level, expected[i].level, 0.1) << i;
  }
  const Signal varying = read_all(without_offsets(source_of("", signal, 1), found.means));
  EXPECT_NEAR(energy(varying.values) / 18000, 1, 0.05);
  EXPECT_EQ(energy(varying.select(std::vector<Index>{3}).values), 0);
  EXPECT_NEAR(offsets_in(signal.select(std::vector<Index>{1})).strength, 0.5, 0.05);
}

// Two references, three microphones, and a wanted signal 20 dB below their echo.
class RecordedOffsets : public CommandTest {
 protected:
  double erle(const Signal& x, const Signal& d, const Signal& s,
              std::vector<std::string> settings = {}) {
    settings.insert(settings.begin(),
                    {"reference=" + save_npy("x.npy", x), "mixture=" + save_npy("d.npy", d),
                     "clean=" + save_npy("s.npy", s), "rate=500", "score-from=0.25", "bound=true"});
    result = run_settings("cancel", settings, &errors);
    return result.outcomes[0].pooled().scored.erle_db();
  }
  double bound() const { return result.bounds[0]->pooled().scored.erle_db(); }

  Random random{303};
  Signal reference = random_signal(random, 6000, 2);
  Signal clean = mixed(Signal(6000, 3), random_signal(random, 6000, 3), 0.1);
  Signal mixture = mixed(textbook_convolve(random_filters(random, 3, 2, 7), reference), clean);
  StudyResult result;
  Signal errors;
};

TEST_F(RecordedOffsets, CostNeitherTheFilterNorTheBoundAnything) {
  const double plain = erle(reference, mixture, clean), plain_bound = bound();
  const double reduction = result.outcomes[0].pooled().whole.reduction_db();
  EXPECT_GT(plain, 30);
  EXPECT_NEAR(erle(raised(reference, {2048, 0}), raised(mixture, {-900, 0, 5e4}),
                   raised(clean, {-900, 3, 0})),
              plain, 1);
  EXPECT_NEAR(bound(), plain_bound, 1);
  EXPECT_NEAR(result.outcomes[0].pooled().whole.reduction_db(), reduction, 0.2);
  EXPECT_THAT(result.cases[0].notes, testing::Contains(HasSubstr("--offsets keep")));
  const auto listed = nlohmann::json::parse(report::summary_json(result))["offsets"];
  ASSERT_EQ(listed.size(), 8);
  EXPECT_EQ(listed[4]["input"], "mixture");
  EXPECT_EQ(listed[4]["channel"], 3);
  EXPECT_NEAR(listed[4]["offset"], 5e4, 0.1);
}

TEST_F(RecordedOffsets, MayStepHalfway) {
  EXPECT_GT(erle(raised(reference, {40, 0}, 3000), raised(mixture, {0, -70, 0}, 3300), clean), 30);
}

TEST_F(RecordedOffsets, AConstantReferenceDoesNoHarm) {
  const Signal constant = raised(Signal(6000, 1), {9.81});
  for (const char* normalize : {"normalize-references=false", "normalize-references=true"})
    EXPECT_GT(erle(reference.beside(constant), mixture, clean, {normalize}), 30);
}

TEST_F(RecordedOffsets, SignalsWithNoneKeepTheirNumbersAndKeepGivesTheTextbooks) {
  erle(reference, mixture, clean, {"offsets=keep"});
  const Signal kept = errors;
  erle(reference, mixture, clean);
  EXPECT_TRUE(errors.values == kept.values);
  EXPECT_TRUE(result.cases[0].inputs->offsets.empty());

  Problem problem = random_problem(random, {2, 3, 4, 9, 7, 600}, false);
  problem.disturbance = raised(problem.disturbance, {3, 0, 0, -2});
  run_settings("anc", settings_of(problem, {"offsets=keep"}), &errors);
  EXPECT_LT(relative_error(errors.values, textbook_fxlms(problem).error.values), 1e-9);
}

TEST_F(RecordedOffsets, LeaveNoEdgeWhenASignalIsResampledOrEndsEarly) {
  const auto run = [&](double level) {
    run_settings(
        "cancel",
        {"reference=" + save_wav("x.wav", raised(reference.slice(0, 5000), {level, 0}), 500),
         "mixture=" + save_wav("d.wav", raised(mixture, {0, level, 0}), 500), "rate=400",
         "offsets=remove", "algorithm=nlms", "step=0.1"},
        &errors);
    return errors.values;
  };
  EXPECT_LT(relative_error(run(100), run(0)), 1e-4);
}

TEST_F(RecordedOffsets, CostNoiseControlNothing) {
  const FirMatrix secondary = random_filters(random, 3, 1, 4);
  const FirMatrix control = random_filters(random, 1, 2, 5);
  const Signal noise =
      mixed(textbook_convolve(secondary, textbook_convolve(control, reference)), clean);
  save_npy("s.npy", secondary);
  save_npy("p.npy", random_filters(random, 3, 2, 9));
  for (const char* noise_path : {"disturbance=d.npy", "primary=p.npy"}) {
    const auto reduction = [&](double level) {
      save_npy("x.npy", raised(reference, {level, -level / 2}));
      save_npy("d.npy", raised(noise, {level, 0, 2 * level}));
      return final_db(
          run_settings("anc", {"reference=x.npy", noise_path, "secondary=s.npy",
                               "secondary-axes=mic,source,tap", "rate=1000", "taps=8"}));
    };
    EXPECT_NEAR(reduction(2048), reduction(0), 0.1) << noise_path;
  }
}

TEST_F(RecordedOffsets, ANonLinearModelCancelsTheMeanThatItsPathMakes) {
  Signal squared = reference.select(std::vector<Index>{0});
  for (double& value : squared.values) value *= value;
  const StudyResult result =
      run_settings("cancel", {"reference=" + save_npy("x.npy", reference),
                              "mixture=" + save_npy("d.npy", squared), "model=volterra",
                              "optimizer=rls", "taps=2", "seconds=1"});
  EXPECT_GT(final_db(result), 30);
}

TEST_F(RecordedOffsets, AnfisTakesTheFilesAsRecordedOfflineAndInItsExport) {
  save_npy("x.npy", raised(reference.slice(0, 400), {20, -7}));
  save_npy("d.npy", raised(mixture.slice(0, 400), {100, 0, 5}));
  const std::string anfis =
      "cancel --reference x.npy --mixture d.npy --precision float64 --model "
      "anfis:layout=pure,lags=0,memberships=2 ";
  ASSERT_EQ(antiphase(anfis + "--epochs 2 --freeze --out offline"), 0) << printed;
  EXPECT_FALSE(summary("offline").contains("offsets"));
  ASSERT_EQ(antiphase(anfis + "--weights offline/weights.pt --freeze --out again"), 0) << printed;
  EXPECT_LT(relative_error(error_wav("again").values, error_wav("offline").values), 1e-6);

  ASSERT_EQ(antiphase(anfis + "--out online"), 0) << printed;
  const StudyResult frozen = run_settings(
      "cancel",
      {"reference=x.npy", "mixture=d.npy", "precision=float64", "weights=online/weights.pt",
       "freeze=true", "model=anfis:layout=pure,lags=0,memberships=2"},
      &errors);
  EXPECT_FALSE(frozen.cases[0].inputs->offsets.empty());
  const FuzzySystem& system = frozen.detail->fuzzy_systems.at(0);
  const std::array x{reference(9, 0) + 20, reference(9, 1) - 7};
  double total = 0, output = 0;
  for (Index rule = 0; rule < system.rules(); ++rule) {
    double firing = 1;
    for (const Index i : {0, 1})
      firing *= system.inputs[i].memberships[system.premise(rule)[i]](system.shape, x[i]);
    const std::vector<double> a = system.coefficients(rule, 2);
    total += firing;
    output += firing * (a[0] * x[0] + a[1] * x[1] + a[2]);
  }
  EXPECT_NEAR(mixture(9, 2) + 5 - output / total, errors(9, 2), 1e-6);
}

}  // namespace
}  // namespace antiphase::test
