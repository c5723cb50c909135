#include "antiphase/kernel/streaming.hpp"
#include "support/allocations.hpp"
#include "support/expect.hpp"
#include "support/kernel_loop.hpp"
#include "support/talk.hpp"
#include "support/textbook.hpp"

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
    for (Index t = 0; t < count; ++t) plant.process(&y[t * sources], 1, &e[t * mics]);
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

const kernel::FxlmsOptions kDocumented{.taps = 256, .step = 0.5, .eps = 1e-3, .block = 64};
constexpr Index kSecond = 16000;

// A buzz with a gliding pitch, in syllables. Like a vowel, it makes successive windows alike.
Signal voice(Random& random, Index frames) {
  Signal signal = babble(random, frames);
  double phase = 0;
  for (Index t = 0; t < frames; ++t) {
    const auto time = static_cast<double>(t);
    phase += 0.06 + 0.02 * std::sin(time / 1700);
    signal(t, 0) += 0.3 * std::abs(std::sin(time / 955)) * (std::sin(phase) + std::sin(2 * phase));
  }
  return signal;
}

Signal echo_of(Random& random, const Signal& far, Index delay = 20) {
  return textbook_convolve(random_filters(random, 1, 1, 40).tap_range(-delay, 40 + delay), far);
}

// Runs a host with `estimate` as its true path, checks that it never allocates, and returns e.
Signal host(const kernel::FxlmsOptions& options, const Signal& far, Signal mic) {
  kernel::StreamingFilter<float> filter(options);
  kernel::LoopConvolver<float> plant(options.estimate);
  std::vector<float> x(options.block), y(options.block), e(options.block);
  const size_t before = allocations;
  bool finite = true;
  for (Index start = 0; start < far.frames; start += options.block) {
    std::copy_n(far.row(start), options.block, x.begin());
    filter.process(x, y);
    for (Index n = 0; n < options.block; ++n) {
      finite = finite && std::isfinite(y[n]);
      plant.process(&y[n], 1, &e[n]);
      e[n] = static_cast<float>(mic(start + n, 0) -= e[n]);
    }
    filter.adapt(e);
  }
  EXPECT_EQ(allocations, before);
  EXPECT_TRUE(finite);
  return mic;
}

double reduction_in_second(Index second, const Signal& before, const Signal& after) {
  return 10 * std::log10(energy(before.slice(second * kSecond, kSecond).values) /
                         energy(after.slice(second * kSecond, kSecond).values));
}

TEST(Streaming, TheDocumentedSettingsCancelAVoiceThroughDoubleTalk) {
  Random random(3);
  const Signal far = voice(random, 6 * kSecond), echo = echo_of(random, far);
  const Signal near = babble(random, 2 * kSecond).slice(-4 * kSecond, far.frames);
  const Signal left = mixed(host(kDocumented, far, mixed(echo, near)), near, -1);
  EXPECT_GT(reduction_in_second(3, echo, left), 20);
  EXPECT_GT(reduction_in_second(4, echo, left), 15);
}

TEST(Streaming, TheDocumentedSettingsFollowAChangeOfPathAndAMutedMicrophone) {
  Random random(4);
  const Signal far = voice(random, 9 * kSecond), second = echo_of(random, far);
  for (Signal echo : {echo_of(random, far), Signal(far.frames, 1)}) {
    std::copy(second.row(4 * kSecond), second.row(far.frames), echo.row(4 * kSecond));
    EXPECT_GT(reduction_in_second(8, echo, host(kDocumented, far, echo)), 15);
  }
}

TEST(Streaming, TheDocumentedSettingsAreStableBehindASecondaryPath) {
  Random random(5);
  kernel::FxlmsOptions options = kDocumented;
  options.estimate = FirMatrix(1, 1, 103);
  options.estimate.values[100] = 2;
  options.estimate.values[102] = 0.5;
  const Signal noise = voice(random, 4 * kSecond), heard = echo_of(random, noise, 120);
  EXPECT_GT(reduction_in_second(3, heard, host(options, noise, heard)), 15);
}

TEST(Streaming, RecoversFromOneBadSample) {
  Random random(6);
  const Signal far = voice(random, 4 * kSecond), echo = echo_of(random, far);
  for (const kernel::FxlmsOptions& options :
       {kDocumented, kernel::FxlmsOptions{.taps = 256, .step = 0.5, .eps = 1e-3},
        kernel::FxlmsOptions{.taps = 64, .step = 0.02}}) {
    for (const double bad : {std::nan(""), -HUGE_VAL, 1e30, 1e9, 300.0, 10.0}) {
      for (const Index time : {Index{3}, kSecond}) {
        for (const bool in_reference : {true, false}) {
          Signal x = far, d = echo;
          (in_reference ? x : d)(time, 0) = bad;
          EXPECT_GT(reduction_in_second(3, echo, host(options, x, d)), 15)
              << bad << " at " << time << ", in the reference: " << in_reference << ", step "
              << options.step << ", block " << options.block;
        }
      }
    }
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
