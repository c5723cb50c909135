#include "core/expression.hpp"

#include "support/expect.hpp"

namespace antiphase::test {
namespace {

std::string postfix(std::string_view text) {
  std::string out;
  for (const Expression::Step& step : Expression::parse(text, 3, 2).steps) {
    out += (step.name == "number" ? fmt::format("{}", step.value) : step.name) + " ";
  }
  return out;
}

TEST(Expression, FollowsTheUsualPrecedence) {
  EXPECT_EQ(postfix("-e[1]^2"), "e 2 ^ negate ");
  EXPECT_EQ(postfix("e[1]^-2**3"), "e 2 3 ^ negate ^ ");
  EXPECT_EQ(postfix("1 - 2 - e[3]/4/5e-1"), "1 2 - e 4 / 0.5 / - ");
  EXPECT_EQ(postfix(" max( max(e, 0) ) "), "e 0 max max ");
  EXPECT_EQ(postfix("abs(e)"), "e abs sum ");
}

TEST(Expression, PutsACaretUnderEachMistake) {
  for (const auto& [text, column, problem] :
       std::vector<std::tuple<std::string, size_t, std::string>>{
           {"sum(e^2", 3, "never closed"},
           {"sum(e^2))", 8, "closes nothing"},
           {"sum(e^ * 2)", 7, "value is missing"},
           {"sum(sqr(e))", 4, "Did you mean 'sqrt'?"},
           {"sum(x^2)", 4, "no variable 'x'"},
           {"2e", 1, "operator is missing"},
           {"sum(e*y)", 5, "different entries"},
           {"e[4]", 2, "from 1 to 3"},
           {"abs(e, 2)", 5, "takes one value"},
           {"e^2 + sum(w^2)", 0, "sum(...)"},
           {"1 + 2", 0, "does not depend"},
           {"sum(e²)", 5, "is missing"},
           {"", 0, "value is missing"}}) {
    EXPECT_THAT(refusal([&] { postfix(text); }),
                AllOf(HasSubstr(problem),
                      testing::EndsWith("\n  " + text + "\n  " + std::string(column, ' ') + "^")));
  }
}

TEST(Expression, HasLimitsOnLengthAndNesting) {
  for (const char* opening : {"(", "-", "abs(", "2^"}) {
    std::string text;
    for (int depth = 0; depth < 400; ++depth) text += opening;
    EXPECT_THAT(refusal([&] { postfix(text + "e"); }), HasSubstr("nested more than 50"));
  }
  EXPECT_THAT(refusal([] { postfix(std::string(2001, '1')); }), HasSubstr("past the limit"));
}

TEST(Expression, RandomTokensAreRefusedOrMakeOneValue) {
  const std::vector<std::string> tokens{
      "e",    "e",    "y",    "w", "2", ".5",   "1e", "pi",   "+",
      "-",    "*",    "/",    "^", "(", ")",    ")",  ",",    "sum(",
      "max(", "pow(", "log(", "[", "]", "e[1]", " ",  "\xFF", std::string(1, '\0')};
  Random random(111);
  int accepted = 0;
  for (int round = 0; round < 50000; ++round) {
    std::string text;
    for (Index count = uniform(random, 1, 9); count > 0; --count)
      text += tokens[uniform(random, 0, std::ssize(tokens) - 1)];
    Expression expression;
    if (refusal([&] { expression = Expression::parse(text, 3, 2); }) != "accepted") continue;
    ++accepted;
    int depth = 0;
    for (const Expression::Step& step : expression.steps)
      ASSERT_GE(depth += 1 - step.arguments, 1) << text;
    ASSERT_EQ(depth, 1) << text;
    ASSERT_EQ(expression.steps.back().shape, Expression::Shape::kScalar) << text;
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace antiphase::test
