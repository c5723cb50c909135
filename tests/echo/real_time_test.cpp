// What a host relies on: no allocation, any buffer size, a fixed latency, and no lasting harm.
#include "antiphase/core/error.hpp"
#include "antiphase/echo_canceller.h"
#include "support/allocations.hpp"
#include "support/call.hpp"

namespace antiphase::test {
namespace {

// Two loudspeakers and three microphones, with a near end and a jump of the delay.
class EchoInRealTime : public testing::Test {
 protected:
  static constexpr Index kFrames = 3 * kSecond;

  EchoInRealTime() {
    const Signal left = babble(random, kFrames), right = babble(random, kFrames);
    const auto heard = [&] {
      const Signal echo = mixed(through_room(random, left, 600), through_room(random, right, 640));
      return mixed(spliced(echo, echo.slice(-2000, kFrames), kFrames / 2), babble(random, kFrames),
                   0.1);
    };
    far = floats(left.beside(right));
    mic = floats(heard().beside(heard()).beside(heard()));
    whole.resize(mic.size());
    EchoCanceller(options).process(far, mic, whole);
  }

  bool process(EchoCanceller& canceller, Index first, Index count, std::span<float> cleaned) const {
    return canceller.process(std::span(far).subspan(2 * first, 2 * count),
                             std::span(mic).subspan(3 * first, 3 * count),
                             cleaned.subspan(3 * first, 3 * count));
  }

  Random random{301};
  EchoCancellerOptions options{.loudspeakers = 2, .microphones = 3};
  std::vector<float> far, mic, whole;
};

TEST_F(EchoInRealTime, BuffersOfAnySizeGiveTheSameOutputAndNeverAllocate) {
  for (const Index longest : {1, 160, 5000}) {
    EchoCanceller canceller(options);
    std::vector<float> cleaned(mic.size());
    bool accepted = true;
    const size_t before = allocations;
    for (Index first = 0, count = 0; first < kFrames; first += count) {
      count = std::min(uniform(random, 0, longest), kFrames - first);
      accepted = accepted && process(canceller, first, count, cleaned);
    }
    const double delay = canceller.delay_ms().value_or(0);
    EXPECT_EQ(allocations, before);
    EXPECT_TRUE(accepted);
    EXPECT_TRUE(cleaned == whole) << longest;
    EXPECT_NEAR(delay, 2600 / 16.0, 4);
  }
}

TEST_F(EchoInRealTime, ASavedStateContinuesExactly) {
  for (const Index stop : {Index{777}, kFrames / 2 + 4001}) {
    EchoCanceller first(options), second(options);
    std::vector<float> cleaned(mic.size());
    process(first, 0, stop, cleaned);
    second.set_state(first.state());
    process(second, stop, kFrames - stop, cleaned);
    EXPECT_TRUE(cleaned == whole) << stop;
  }
  EXPECT_THROW(EchoCanceller({}).set_state(EchoCanceller(options).state()), InputError);
}

TEST_F(EchoInRealTime, TheCInterfaceGivesTheSameOutput) {
  antiphase_echo_options wanted = antiphase_echo_default_options();
  wanted.loudspeakers = 2;
  wanted.microphones = 3;
  antiphase_echo* canceller = antiphase_echo_create(&wanted, nullptr, 0);
  EXPECT_LT(antiphase_echo_delay_ms(canceller), 0);
  antiphase_echo_process(canceller, far.data(), mic.data(), mic.data(), nullptr, kFrames);
  EXPECT_TRUE(mic == whole);
  EXPECT_GT(antiphase_echo_erle_db(canceller), 3);
  antiphase_echo_destroy(canceller);

  wanted.rate = 1000;
  std::array<char, 100> message{};
  EXPECT_EQ(antiphase_echo_create(&wanted, message.data(), message.size()), nullptr);
  EXPECT_STREQ(message.data(),
               "The echo canceller's rate in Hz must be from 4000 to 384000, not 1000.");
}

TEST_F(EchoInRealTime, BuffersOfUnequalLengthAreDeclined) {
  EchoCanceller canceller(options);
  EXPECT_FALSE(canceller.process(std::span(far).first(4), std::span(mic).first(3),
                                 std::span(whole).first(3)));
  EXPECT_FALSE(canceller.process(std::span(far).first(2), std::span(mic).first(4),
                                 std::span(whole).first(4)));
  EXPECT_TRUE(canceller.state() == EchoCanceller(options).state());
}

TEST(EchoLatency, IsWithinItsSettingAtEveryRateAndTheEchoIsCancelled) {
  Random random(302);
  const Signal far = babble(random, 6 * kSecond), echo = through_room(random, far, 1000);
  for (const double rate : {4000, 8000, 11025, 16000, 22050, 32000, 44100, 48000}) {
    for (const double latency : {16, 32}) {
      SCOPED_TRACE(testing::Message() << rate << " Hz, " << latency << " ms");
      EchoCanceller canceller({.rate = rate, .latency_ms = latency});
      EXPECT_LE(static_cast<double>(canceller.latency()), rate * latency / 1000);
      EXPECT_GT(fall_db(echo, cancel_live(canceller, far, with_hiss(random, echo)).linear, 4, 6),
                20);
      EXPECT_NEAR(canceller.delay_ms().value_or(0), 1e6 / rate, 8);
    }
  }
}

TEST(EchoCanceller, BadSamplesAndBangsDoNoLastingHarm) {
  Random random(303);
  const Signal far = babble(random, 8 * kSecond), echo = through_room(random, far, 400);
  const Signal mic = with_hiss(random, echo);
  const double usual = fall_db(echo, cancel_live(far, mic).linear, 6, 8);
  for (const double bad : {std::nan(""), HUGE_VAL, 1e30, 1e6, 30.0}) {
    for (const bool in_mic : {false, true}) {
      Signal played = far, heard = mic;
      std::fill_n((in_mic ? heard : played).row(4 * kSecond), 40, bad);
      const Cancelled out = cancel_live(played, heard);
      EXPECT_TRUE(std::isfinite(energy(out.cleaned.values)));
      EXPECT_GT(fall_db(echo, out.linear, 6, 8), usual - 5) << bad << " " << in_mic;
      // A bang that was never played must not be heard either.
      if (!in_mic) {
        EXPECT_GT(fall_db(mic, out.linear, 4, 5), 0) << bad;
      }
    }
  }
}

}  // namespace
}  // namespace antiphase::test
