#include "antiphase/kernel/streaming.hpp"
#include "support/expect.hpp"
#include "support/kernel_loop.hpp"
#include "support/textbook.hpp"

// This program's own malloc counts the calls. `new` and Highway both end in it.
namespace {
size_t allocations = 0;
}
extern "C" void* __libc_malloc(size_t size);  // NOLINT(bugprone-reserved-identifier): glibc's name
extern "C" void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

namespace antiphase::test {
namespace {

// A host whose calls have random lengths, and whose errors come in after a whole call's outputs.
template <class T>
Solution stream(const Problem& problem, Random& random, size_t& allocated) {
  const size_t before = allocations;
  kernel::StreamingFilter<T> filter(options_of(problem));
  EXPECT_GT(allocations, before) << "The count does not work.";
  kernel::LoopConvolver<T> plant(problem.secondary);
  const Index references = problem.reference.channels, sources = problem.secondary.inputs,
              mics = problem.secondary.outputs;
  const std::vector<T> x(problem.reference.values.begin(), problem.reference.values.end());
  std::vector<T> y(problem.block * sources), e(problem.block * mics);
  Signal error = problem.disturbance;
  bool accepted = true;

  allocated = allocations;
  for (Index n = 0, count = 0; n < error.frames; n += count) {
    count = uniform(random, 1, problem.block - n % problem.block);
    accepted = accepted && filter.process(std::span(x).subspan(n * references, count * references),
                                          std::span(y).first(count * sources));
    for (Index t = 0; t < count; ++t) plant.process(&y[t * sources], &e[t * mics]);
    for (Index i = 0; i < count * mics; ++i) e[i] = static_cast<T>(error.row(n)[i] -= e[i]);
    accepted = accepted && filter.adapt(std::span(e).first(count * mics));
  }
  allocated = allocations - allocated;
  EXPECT_TRUE(accepted);
  return {error, filter.weights()};
}

TEST(Streaming, MatchesTheTextbookLoopInCallsOfAnyLengthAndNeverAllocates) {
  Random random(211);
  for (const Index block : {1, 1, 3, 48, 160, 480}) {
    Problem problem = random_problem(random, 150, 960, block != 3);
    problem.block = block;
    problem.l2 = block == 48 ? 1e-3 / problem.step : 0;
    SCOPED_TRACE(problem.describe());
    const Solution expected = textbook_fxlms(problem);
    size_t allocated = 0;
    expect_same(stream<double>(problem, random, allocated), expected, 1e-9);
    EXPECT_EQ(allocated, 0);
    expect_same(stream<float>(problem, random, allocated), expected, 1e-4);
    EXPECT_EQ(allocated, 0);
  }
}

TEST(Streaming, TurnsAwayCallsThatDoNotFit) {
  kernel::StreamingFilter<float> filter({.references = 2, .taps = 8, .step = 0.1, .block = 2});
  std::array<float, 6> values{};
  const auto first = [&](size_t count) { return std::span(values).first(count); };
  EXPECT_FALSE(filter.adapt(first(1)));
  EXPECT_FALSE(filter.process(first(3), first(1)));
  EXPECT_FALSE(filter.process(first(6), first(3)));
  EXPECT_TRUE(filter.process(first(4), first(2)));
  EXPECT_FALSE(filter.process(first(2), first(1)));
  EXPECT_TRUE(filter.adapt(first(2)));
  EXPECT_TRUE(filter.process(first(2), first(1)));
  EXPECT_THAT(refusal([] { kernel::StreamingFilter<float>({.taps = 0}); }), HasSubstr("taps"));
  EXPECT_THAT(refusal([&] { filter.set_weights(FirMatrix(1, 1, 8)); }), HasSubstr("1x2x8"));
}

}  // namespace
}  // namespace antiphase::test
