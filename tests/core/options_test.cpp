#include "antiphase/core/options.hpp"

#include "core/text.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

Options options(std::string_view spec) {
  return {{"rls", "", {{"forgetting", "1", ""}, {"lags", "0/1", ""}, {"fast", "false", ""}}}, spec};
}

TEST(Options, TakesGivenValuesAndDefaults) {
  const Options given = options("RLS: Forgetting = 0.99 ,lags=2/5");
  EXPECT_EQ(given.number("forgetting"), 0.99);
  EXPECT_THAT(given.integers("lags", 0, 9), ElementsAre(2, 5));
  EXPECT_FALSE(given.flag("fast"));
  EXPECT_EQ(options(given.spec()).spec(), "rls:fast=false,forgetting=0.99,lags=2/5");
}

TEST(Options, NamesEachMistake) {
  EXPECT_THAT(refusal([] { options("rls:forgeting=1"); }), HasSubstr("Did you mean 'forgetting'?"));
  EXPECT_THAT(refusal([] { options("rls:lags=0,1"); }), HasSubstr("slashes"));
  EXPECT_THAT(refusal([] { options("rls:forgetting=2").number("forgetting", 0, 1); }),
              HasSubstr("rls:forgetting must be at most 1"));
  EXPECT_THAT(refusal([] { options("rls:forgetting=nan").number("forgetting"); }),
              HasSubstr("must be a number"));
  EXPECT_THAT(refusal([] { options("rls:lags=0.5").integers("lags", 0, 9); }),
              HasSubstr("whole number"));
}

TEST(Text, ParsesOnlyWholeNumbers) {
  EXPECT_EQ(parse_number(" +1.5E-3 "), 1.5e-3);
  for (const char* text : {"", "+", "1x", "1 2", "+-1", "0x10"})
    EXPECT_FALSE(parse_number(text)) << text;
}

}  // namespace
}  // namespace antiphase::test
