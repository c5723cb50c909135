// Inputs in memory give the numbers, and meet the checks, that the same arrays in files do.
#include "antiphase/experiment/identify.hpp"
#include "antiphase/experiment/study.hpp"
#include "support/command.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

using Given = std::map<std::string, Array>;

class Arrays : public CommandTest {
 protected:
  static Experiment with(Experiment experiment, const Given& given, bool in_memory = true) {
    for (const auto& [name, array] : given)
      find_setting(name).set(experiment, in_memory ? experiment.add_array(name, {array})
                                                   : save_npy(name + ".npy", array));
    return experiment;
  }
  static Experiment of_job(const std::string& job) {
    Experiment experiment;
    experiment.job = job;
    experiment.rate = 1000;
    experiment.precision = "float64";
    return experiment;
  }
  static Signal errors_of(const Experiment& experiment) {
    return run(experiment, {.keep_errors = true}).errors;
  }
  static void expect_as_from_files(const Experiment& experiment, const Given& given) {
    const Signal errors = errors_of(with(experiment, given));
    EXPECT_GE(errors.frames, 600);
    EXPECT_EQ(errors.values, errors_of(with(experiment, given, false)).values);
  }

  Array signal(Index channels) { return random_signal(random, 600, channels).array(); }
  Array paths(Index outputs, Index inputs, double gain = 1) {
    Array array = random_filters(random, outputs, inputs, 9).array();
    for (double& tap : array.values) tap *= gain;
    return array;
  }

  Random random{17};
};

TEST_F(Arrays, EveryInputOfAncAndCancelGivesTheNumbersOfItsFile) {
  const Array poles{{2}, {1, -0.3}};
  const Given rig{{"reference", signal(2)},
                  {"reference-after", signal(2)},
                  {"primary", paths(4, 2)},
                  {"primary-after", paths(4, 2)},
                  {"primary-denominator", poles},
                  {"secondary", paths(4, 3)},
                  {"secondary-after", paths(4, 3)},
                  {"secondary-denominator", poles},
                  {"secondary-estimate", paths(4, 3)},
                  {"feedback", paths(2, 3, 0.01)},
                  {"feedback-denominator", poles},
                  {"feedback-estimate", paths(2, 3, 0.01)},
                  {"weighting", paths(1, 1)},
                  {"weights", paths(3, 2, 0.1)}};
  const Given recorded{
      {"reference", signal(2)}, {"disturbance", signal(4)}, {"secondary", paths(4, 3)}};
  const Given echo{{"reference", signal(2)}, {"mixture", signal(3)}, {"clean", signal(3)}};
  Experiment anc = of_job("anc");
  anc.step = 0.01;
  expect_as_from_files(anc, rig);
  expect_as_from_files(anc, recorded);
  expect_as_from_files(of_job("cancel"), echo);
  for (const Setting& setting : settings()) {
    EXPECT_TRUE(!setting.is_file || rig.contains(setting.name) || recorded.contains(setting.name) ||
                echo.contains(setting.name))
        << setting.name;
  }
}

TEST_F(Arrays, IdentifyFindsThePathsThatItFindsInFiles) {
  const FirMatrix truth = random_filters(random, 3, 2, 12);
  const Signal played = random_signal(random, 4000, 2), heard = textbook_convolve(truth, played);
  Experiment memory, files;
  memory.input = memory.add_array("played", {played.array(), 1000});
  memory.output = memory.add_array("heard", {heard.array(), 1000});
  files.input = save_npy("u.npy", played);
  files.output = save_npy("v.npy", heard);
  files.rate = 1000;
  const Identification found = identify(memory);
  EXPECT_EQ(found.paths, identify(files).paths);
  EXPECT_LT(relative_error(found.paths.tap_range(0, 12).values, truth.values), 0.01);
  EXPECT_EQ(found.rate, 1000);
  memory.step = 1;
  EXPECT_THAT(refusal([&] { identify(memory); }), HasSubstr("--step is no setting of identify"));
}

TEST_F(Arrays, ABadArrayIsRefusedByName) {
  const auto why = [&](const std::string& name, const Array& array) {
    Given given{{"reference", signal(1)}, {"disturbance", signal(1)}, {"secondary", paths(1, 1)}};
    given[name] = array;
    return refusal([&] { run(with(of_job("anc"), given)); });
  };
  EXPECT_THAT(why("reference", {{3}, {1, NAN, 2}}),
              AllOf(HasSubstr("reference"), HasSubstr("row 2")));
  EXPECT_THAT(why("reference", {{5, 2}, {1, 2}}),
              HasSubstr("reference has the shape 5x2, but 2 values"));
  EXPECT_THAT(why("disturbance", {{0}, {}}), HasSubstr("disturbance holds no values"));
  EXPECT_THAT(why("disturbance", paths(2, 2)), HasSubstr("a signal is [time, channel]"));
  EXPECT_THAT(why("secondary", {{3}, {0, 0, 0}}), HasSubstr("secondary is all zeros"));
  EXPECT_THAT(why("weights", paths(2, 3)), HasSubstr("[source, reference, tap]"));
}

TEST_F(Arrays, CasesMayGiveOneNameToDifferentArrays) {
  const auto one = [&] {
    return with(of_job("cancel"), {{"reference", signal(1)}, {"mixture", signal(1)}});
  };
  const Experiment first = one(), second = one();
  EXPECT_EQ(compare({{"first", first}, {"second", second}}).outcomes[1].pooled().whole.error,
            run(second).outcomes[0].pooled().whole.error);
}

TEST_F(Arrays, ASavedResultRepeatsFromItsFolder) {
  Experiment experiment =
      with(of_job("cancel"), {{"reference", {{600}, signal(1).values}}, {"mixture", signal(2)}});
  experiment.model = "volterra";
  experiment.taps = 4;
  experiment.step = 0.01;
  const Signal fresh = errors_of(experiment);
  experiment.weights = experiment.add_array("learnt", {.model = run(experiment).model});
  const Signal errors = errors_of(experiment);
  EXPECT_NE(errors.values, fresh.values);
  EXPECT_EQ(run(experiment, {.folder = "o", .keep_errors = true}).errors.values, errors.values);
  ASSERT_EQ(antiphase("run o/experiment.toml --out again"), 0) << printed;
  EXPECT_EQ(error_wav("again").values, error_wav("o").values);
  EXPECT_THAT(refusal([&] { run(experiment, {.folder = "o"}); }),
              HasSubstr("already holds a result"));
}

TEST_F(Arrays, AResumedRunHandsBackAllOfItsErrorsAndNoticesOtherArrays) {
  struct Impatient : Observer {
    void errors(const Signal& chunk) override { frames += chunk.frames; }
    bool wants_stop() override { return frames > 0; }
    Index frames = 0;
  } impatient;
  const auto long_run = [&] {
    return with(of_job("cancel"), {{"reference", random_signal(random, 400'000, 1).array()},
                                   {"mixture", random_signal(random, 400'000, 1).array()}});
  };
  Experiment experiment = long_run();
  experiment.step = 0.01;
  EXPECT_THROW(run(experiment, {.folder = "o", .observer = &impatient}), Interrupted);
  Experiment other = experiment;
  other.arrays = long_run().arrays;
  EXPECT_THAT(refusal([&] { run(other, {.folder = "o", .resume = true}); }),
              HasSubstr("other settings"));
  EXPECT_EQ(run(experiment, {.folder = "o", .resume = true, .keep_errors = true}).errors.values,
            errors_of(experiment).values);
}

}  // namespace
}  // namespace antiphase::test
