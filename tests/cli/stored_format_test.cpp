#include <set>

#include "setup/case.hpp"
#include "study/plan_file.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

const io::Path kFormat1 = ANTIPHASE_SOURCE_DIR "/tests/data/format-1";

// Each folder holds a checkpoint from partway through the experiment beside it, and the summary of
// the whole run.
std::set<std::string> stored_runs() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kFormat1))
    names.insert(entry.path().filename());
  return names;
}

class Format1StillOpens : public CommandTest, public testing::WithParamInterface<std::string> {
 protected:
  Format1StillOpens() {
    std::filesystem::copy(kFormat1 / GetParam(), ".", std::filesystem::copy_options::recursive);
  }

  static nlohmann::json cases_in(const std::string& folder) {
    const nlohmann::json all = summary(folder);
    return all.value("cases", nlohmann::json::array({all}));
  }

  // The mended guard of newton and the mended online modelling take slightly other steps than those
  // that were stored. The probe's level, which caps the reduction, is now measured to about 0.2 dB.
  static bool was_mended() { return GetParam() == "newton" || GetParam() == "online-modelling"; }

  // The last second counts apart, since most of a long run was over when it was stopped.
  static void expect_stored_figures(const std::string& folder) {
    const nlohmann::json actual = cases_in(folder), stored = cases_in(".");
    ASSERT_EQ(actual.size(), stored.size());
    for (size_t i = 0; i < stored.size(); ++i) {
      EXPECT_NEAR(actual[i].at("reduction_db"), stored[i].at("reduction_db"),
                  was_mended() ? 0.1 : 1e-3)
          << i;
      EXPECT_NEAR(actual[i].at("reduction_db_per_second").back(),
                  stored[i].at("reduction_db_per_second").back(), was_mended() ? 0.3 : 1e-2)
          << i;
    }
  }
};

TEST_P(Format1StillOpens, TheCheckpointEndsAsTheWholeRunDid) {
  ASSERT_EQ(antiphase("anc --resume stopped"), 0) << printed;
  expect_stored_figures("stopped");
  // Their first second was over when they were stopped.
  if (was_mended()) {
    EXPECT_NEAR(summary("stopped").at("reduction_db_per_second")[0],
                summary(".").at("reduction_db_per_second")[0], 1e-3);
  }
}

TEST_P(Format1StillOpens, TheExperimentFileRepeatsTheRun) {
  // The first release's kernel saved a small filter only after 2¹⁸ samples. Such a run is too long
  // to repeat here, so its file is only prepared.
  if (summary(".").at("samples") > 1 << 18) {
    const Plan plan = parse_plan("experiment.toml", io::read_file("experiment.toml"));
    EXPECT_EQ(prepare(plan.expand()).size(), cases_in(".").size());
    return;
  }
  ASSERT_EQ(antiphase("run experiment.toml --out again"), 0) << printed;
  expect_stored_figures("again");
}

INSTANTIATE_TEST_SUITE_P(Stored, Format1StillOpens, testing::ValuesIn(stored_runs()),
                         [](const auto& run) {
                           std::string name = run.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace antiphase::test
