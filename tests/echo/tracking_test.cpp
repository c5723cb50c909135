// How the live canceller finds and follows an echo, and what it does without one.
#include <numbers>

#include "support/call.hpp"
#include "support/textbook.hpp"

namespace antiphase::test {
namespace {

class EchoTracking : public testing::Test {
 protected:
  static constexpr Index kFrames = 10 * kSecond, kChange = 5 * kSecond;

  // The ERLE of the linear output between two times.
  double erle(const Signal& played, const Signal& heard, double from, double to) {
    const Signal hiss = with_hiss(random, Signal(heard.frames, 1));
    canceller = EchoCanceller({});
    return fall_db(heard,
                   mixed(cancel_live(canceller, played, mixed(heard, hiss)).linear, hiss, -1), from,
                   to);
  }
  Signal later(Index frames) const { return echo.slice(-frames, kFrames); }

  Random random{311};
  Signal far = babble(random, kFrames), echo = through_room(random, far, 0), silence{kFrames, 1};
  EchoCanceller canceller{{}};
};

TEST_F(EchoTracking, FindsAnyDelayUpToASecond) {
  for (const Index delay : {0, 90, 1234, 15500}) {
    EXPECT_GT(erle(far, later(delay), 4, 10), 25) << delay;
    EXPECT_NEAR(canceller.delay_ms().value_or(-1), static_cast<double>(delay) / 16, 0.5);
    EXPECT_GT(canceller.erle_db(), 20);
  }
}

TEST_F(EchoTracking, FollowsADelayThatJumps) {
  for (const Index jump : {-1400, -500, -60, 160, 800, 6000}) {
    EXPECT_GT(erle(far, spliced(later(1600), later(1600 + jump), kChange), 7.5, 10), 20) << jump;
    EXPECT_NEAR(canceller.delay_ms().value_or(-1), static_cast<double>(1600 + jump) / 16, 0.5);
  }
}

TEST_F(EchoTracking, MeasuresAndFollowsTheDrift) {
  // The echo is the far end at a time between its samples, by a windowed sinc.
  const double drift = -250e-6;
  const Signal padded = far.slice(-1000, kFrames + 1000);
  Signal heard(kFrames, 1);
  for (Index t = 0; t < kFrames; ++t) {
    const double time = static_cast<double>(t) * (1 - drift) + 300.01;
    for (Index at = std::lround(time) - 16; at <= std::lround(time) + 16; ++at) {
      const double angle = std::numbers::pi * (time - static_cast<double>(at)) + 1e-9;
      heard(t, 0) += padded(at, 0) * std::sin(angle) / angle * std::pow(std::cos(angle / 34), 2);
    }
  }
  EXPECT_GT(erle(far, heard, 5, 9.9), 30);
  EXPECT_NEAR(canceller.drift_ppm(), 1e6 * drift, 10);
}

TEST_F(EchoTracking, RecoversFromAMutedLoudspeakerAndAGatedMicrophone) {
  const Signal heard = later(300);
  EXPECT_GT(erle(far, spliced(silence, heard, kChange), 6, 8), 18);
  EXPECT_GT(erle(far, spliced(spliced(heard, silence, 2 * kSecond), heard, kChange), 6, 8), 18);
  const auto paused = [&](const Signal& signal) {
    return spliced(spliced(signal, silence, 2 * kSecond), signal, kChange);
  };
  const Signal played = paused(far);
  EXPECT_GT(erle(with_hiss(random, played), paused(through_room(random, played, 300)), 5, 7), 20);
}

TEST_F(EchoTracking, ABeatDoesNotPassForTheDelay) {
  Signal music(kFrames, 1);
  const Signal drum = random_signal(random, 4000, 1);
  for (Index t = 0; t < kFrames; ++t)
    music(t, 0) = 0.1 * drum(t % 4000, 0) * std::exp(-static_cast<double>(t % 4000) / 500);
  EXPECT_GT(erle(music, through_room(random, music, 400), 2, 9.9), 30);
  EXPECT_LT(canceller.delay_ms().value_or(1000), 200);
}

TEST_F(EchoTracking, ABassDrumIsNotTakenForAnOffset) {
  Signal music = mixed(silence, far, 0.3);
  for (Index t = 0; t < kFrames; ++t) {
    const auto time = static_cast<double>(t % kSecond);
    music(t, 0) +=
        0.4 * std::sin(2 * std::numbers::pi * 60 * time / kSecond) * std::exp(-time / 900);
  }
  EXPECT_GT(erle(music, through_room(random, music, 400), 5, 9.9), 28);
}

TEST_F(EchoTracking, UnitsDoNotMatterAndLargeOffsetsAreTakenOut) {
  const Signal heard = with_hiss(random, later(500));
  const double usual = fall_db(heard, cancel_live(far, heard).linear, 1, 10);
  const Signal loud = mixed(silence, heard, 32768);
  EXPECT_NEAR(fall_db(loud, cancel_live(mixed(silence, far, 1e-4), loud).linear, 1, 10), usual,
              0.2);
  Signal offset = silence;
  std::ranges::fill(offset.values, 0.5);
  const Signal left = cancel_live(mixed(far, offset), mixed(heard, offset)).linear;
  EXPECT_GT(fall_db(heard, mixed(left, offset, -1), 1, 9.9), 28);
}

TEST_F(EchoTracking, WithNoEchoTheMicrophoneIsUnchanged) {
  const Signal near = with_hiss(random, babble(random, kFrames));
  for (const Signal& played : {silence, with_hiss(random, silence), far}) {
    canceller = EchoCanceller({});
    const Cancelled out = cancel_live(canceller, played, near);
    EXPECT_TRUE(floats(out.cleaned) == floats(near));
    EXPECT_TRUE(floats(out.linear) == floats(near));
    EXPECT_FALSE(canceller.delay_ms());
  }
}

TEST_F(EchoTracking, ItsTapsAreThePathsOfEachLoudspeakerToEachMicrophone) {
  const Signal played = random_signal(random, 3 * kSecond, 2);
  const FirMatrix paths = random_filters(random, 3, 2, 40).tap_range(-901, 941);
  const Signal heard = textbook_convolve(paths, played);
  canceller = EchoCanceller({.loudspeakers = 2, .microphones = 3});
  EXPECT_GT(fall_db(heard, cancel_live(canceller, played, heard).linear, 2, 2.9), 25);
  EXPECT_LT(relative_error(canceller.taps().tap_range(0, paths.taps).values, paths.values), 0.05);
}

TEST_F(EchoTracking, AHeadStartCancelsFromTheFirstSyllable) {
  const Signal played = mixed(silence, random_signal(random, kFrames, 1), 0.1).slice(0, kSecond);
  const Signal heard = played.slice(-800, kSecond);
  canceller.expect({.delay_ms = 50, .power_gains = {1}});
  EXPECT_GT(fall_db(heard, cancel_live(canceller, played, heard).linear, 0, 0.2),
            fall_db(heard, cancel_live(played, heard).linear, 0, 0.2) + 2);
}

TEST_F(EchoTracking, TheSuppressorRemovesMoreEchoAndKeepsTheRoomAndTheNearEnd) {
  // The loudspeaker distorts, so the linear filter leaves some of the echo.
  Signal distorted = far;
  for (double& sample : distorted.values) sample = 0.2 * std::tanh(sample / 0.2);
  const Signal room = with_hiss(random, silence, 3e-4);
  const Signal near = spliced(silence, babble(random, kFrames), 7 * kSecond);
  const Signal mic = mixed(mixed(through_room(random, distorted, 500), room), near);
  const Cancelled out = cancel_live(far, mic);
  EXPECT_GT(fall_db(out.linear, out.cleaned, 3, 7), 10);
  for (int half = 6; half < 13; ++half)
    EXPECT_NEAR(fall_db(room, out.cleaned, half / 2.0, half / 2.0 + 0.5), 0, 4) << half;
  EXPECT_NEAR(fall_db(near, out.cleaned, 7, 10), 0, 2);
  EXPECT_TRUE(cancel_live(far, mic, {.suppression = 0}).cleaned.values == out.linear.values);
}

// Each round has talk, double talk, a pause, a mute and then a new delay.
TEST_F(EchoTracking, ALongCallEndsAsWellAsItBegan) {
  const Signal near =
      spliced(spliced(silence, babble(random, kFrames), 6 * kSecond), silence, 8 * kSecond);
  const Signal played = with_hiss(random, spliced(far, silence, 9 * kSecond));
  const Signal room = through_room(random, played, 0);
  for (int round = 0; round < 30; ++round) {
    const Signal heard = room.slice(-uniform(random, 0, 6000), kFrames);
    const Signal mic = with_hiss(
        random, mixed(round % 3 == 1 ? spliced(heard, silence, 7 * kSecond) : heard, near));
    EXPECT_GT(fall_db(heard, cancel_live(canceller, played, mic).linear, 3.5, 6), 22) << round;
  }
}

}  // namespace
}  // namespace antiphase::test
