#include "support/expect.hpp"
#include "support/recordings.hpp"

namespace antiphase::test {
namespace {

struct Decibels {
  double second_second, last_second;
};

TEST_F(AncRecordings, BothEnginesReproduceTheAuthorsProgram) {
  for (const auto& [folder, taps, algorithm, step] :
       std::vector<std::array<std::string, 4>>{{"4x4x4", "512", "lms", "1e-5"},
                                               {"4x4x4", "512", "nlms", "1e-3"},
                                               {"2x3x5", "24", "lms", "2e-3"},
                                               {"2x3x5", "24", "nlms", "2e-2"}}) {
    const auto file = [&](const std::string& name) {
      return data(fmt::format("reference/{}/{}.npy", folder, name));
    };
    const auto values = [&](const std::string& name) {
      return io::parse_npy(name, io::read_file(file(algorithm + name))).values;
    };
    for (const std::string engine : {"kernel", "autograd"}) {
      SCOPED_TRACE(fmt::format("{} {} {}", folder, algorithm, engine));
      Signal errors;
      const StudyResult result =
          run_settings("anc",
                       {"reference=" + file("reference"), "disturbance=" + file("disturbance"),
                        "secondary=" + file("secondary"), "rate=16000", "taps=" + taps,
                        "algorithm=" + algorithm, "step=" + step, "eps=1e-12", "engine=" + engine},
                       &errors);
      EXPECT_LT(relative_error(errors.values, values("_error")), 1e-4);
      EXPECT_LT(relative_error(result.detail->weights.values, values("_weights")), 1e-4);
    }
  }
}

TEST_F(AncRecordings, GiveThePapersFigures) {
  for (const auto& [noise, lms, nlms] : std::vector<std::tuple<std::string, Decibels, Decibels>>{
           {"Aircraft", {2.7, 13.7}, {4.5, 16.4}},
           {"Helicopter", {4.4, 8.4}, {6.4, 10.2}},
           {"Traffic", {19.1, 30.4}, {12.8, 30.0}}}) {
    for (const auto& [settings, expected] :
         {std::pair{std::vector<std::string>{"algorithm=lms", "step=1e-5"}, lms},
          {{"step=1e-3"}, nlms}}) {
      const StudyResult result = run_on("paper_4x4x4", noise, settings);
      EXPECT_NEAR(second_second_db(result), expected.second_second, 0.5) << noise;
      EXPECT_NEAR(final_db(result), expected.last_second, 0.5) << noise;
    }
  }
}

TEST_F(AncRecordings, TheAircraftDivergesOnTheRigAndTheAdviceWorks) {
  const StudyResult result = run_on("rig_1x4x4", "Aircraft", {"algorithm=lms", "step=1e-5"});
  ASSERT_TRUE(result.diverged());
  const StudyResult advised =
      run_on("rig_1x4x4", "Aircraft",
             {"algorithm=lms", fmt::format("step={}", result.working_step.value())});
  EXPECT_FALSE(advised.diverged());
  EXPECT_GT(final_db(advised), 10);
}

TEST_F(AncRecordings, TheDefaultStepIsWithin3DecibelsOfTheBest) {
  for (const auto& [rig, noise, best] : std::vector<std::tuple<std::string, std::string, Decibels>>{
           {"paper_4x4x4", "Aircraft", {12.6, 24.1}},
           {"paper_4x4x4", "Helicopter", {14.1, 16.6}},
           {"paper_4x4x4", "Traffic", {30.2, 31.3}},
           {"rig_1x4x4", "Aircraft", {13.3, 15.6}},
           {"rig_1x4x4", "Helicopter", {10.6, 14.1}},
           {"rig_1x4x4", "Traffic", {10.5, 13.9}},
           {"duct", "Aircraft", {10.0, 13.1}},
           {"duct", "Helicopter", {9.3, 11.7}},
           {"duct", "Traffic", {11.9, 15.3}}}) {
    const StudyResult result = run_on(rig, noise);
    EXPECT_GT(second_second_db(result), best.second_second - 3) << rig << noise;
    EXPECT_GT(final_db(result), best.last_second - 3) << rig << noise;
  }
}

TEST_F(AncRecordings, TheDefaultStepQuietsTheRoom) {
  for (const char* noise : {"Aircraft", "Helicopter", "Traffic"})
    EXPECT_GT(final_db(run_on("room_1x10x10", noise)), 3) << noise;
}

}  // namespace
}  // namespace antiphase::test
