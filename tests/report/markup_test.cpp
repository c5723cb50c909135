#include "report/plot.hpp"
#include "report/table.hpp"
#include "support/expect.hpp"

namespace antiphase::test {
namespace {

TEST(Markup, UsersTextStaysText) {
  const std::string hostile = "<script>\"&";
  EXPECT_THAT((report::Table{hostile, {hostile}, {{hostile}}}.html()), Not(HasSubstr("<script")));
  EXPECT_THAT((report::Plot{"p", hostile, hostile, hostile, {{hostile, {0, 1}, {0, 1}}}}.svg()),
              Not(HasSubstr("<script")));
  EXPECT_EQ(report::csv_line({"=1+1", "-2.5", "a,\"b\"", "@x"}),
            "'=1+1,-2.5,\"a,\"\"b\"\"\",'@x\n");
}

TEST(Markup, PlotsOfNothingOrOfAConstantHaveFiniteCoordinates) {
  for (const std::vector<double>& values :
       {std::vector<double>{}, {3}, {1e-30, 1e-30}, {1e30, 2e30}}) {
    for (const bool log_x : {false, true}) {
      const std::string svg = report::Plot{"p", "", "", "", {{"s", values, values}}, log_x}.svg();
      EXPECT_THAT(svg, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
    }
  }
}

}  // namespace
}  // namespace antiphase::test
