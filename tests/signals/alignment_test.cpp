#include "signals/alignment.hpp"

#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

std::optional<Alignment> alignment_of(const Signal& far, const Signal& mixture) {
  Scene scene{.rate = 16000,
              .frames = far.frames,
              .references = 1,
              .secondary = FirMatrix::identity(1),
              .open = side_by_side(source_of("", far, 0), source_of("", mixture, 0))};
  return find_alignment(scene, 0);
}

TEST(Alignment, FindsTheDelayAndTheDriftInDoubleTalk) {
  Random random(81);
  for (const auto& [delay, ppm] :
       {std::pair{0, 0}, {2600, 0}, {-700, 0}, {500, 125}, {12000, -300}}) {
    const Signal far = babble(random, 128000);
    const Signal played =
        io::resample(source_of("", far, 16000), 16000 * (1 + ppm * 1e-6)).open(0)(far.frames);
    const auto found =
        alignment_of(far, mixed(through_room(random, played, delay), babble(random, far.frames)));
    ASSERT_TRUE(found) << delay;
    EXPECT_TRUE(found->drift_is_confirmed);
    EXPECT_NEAR(found->delay, delay / (1 + ppm * 1e-6), 2);
    EXPECT_NEAR(found->drift * 1e6, ppm, ppm == 0 ? 0 : 8);
  }
}

TEST(Alignment, MeasuresALargeDriftOrSaysThatItCannot) {
  Random random(83);
  for (const double ppm : {480, 700, 1000, -1000, 2000, -2000, 2900, -4000, 10000}) {
    const Signal far = babble(random, 96000);
    const Signal played =
        io::resample(source_of("", far, 16000), 16000 / (1 - ppm * 1e-6)).open(0)(far.frames);
    const auto found = alignment_of(
        far, mixed(through_room(random, played, 800), babble(random, far.frames), 0.3));
    const bool confirmed = found && found->drift_is_confirmed;
    EXPECT_TRUE(confirmed || std::abs(ppm) > 1e6 * kMostDrift) << ppm;
    if (!confirmed) continue;
    EXPECT_NEAR(found->drift * 1e6, ppm, 12);
    EXPECT_NEAR(found->delay, 800 * (1 - ppm * 1e-6), 2) << ppm;
  }
}

TEST(Alignment, FindsNothingInUnrelatedSignalsOrSilence) {
  Random random(82);
  for (int round = 0; round < 4; ++round)
    EXPECT_FALSE(alignment_of(babble(random, 64000), babble(random, 64000)));
  EXPECT_FALSE(alignment_of(Signal(16000, 1), babble(random, 16000)));
}

TEST(Alignment, DelaysAStreamEitherWay) {
  Signal signal(4, 1);
  signal.values = {1, 2, 3, 4};
  const Stream later = delayed(source_of("", signal, 0), 3).open(0);
  EXPECT_THAT(later(2).values, ElementsAre(0, 0));
  EXPECT_THAT(later(3).values, ElementsAre(0, 1, 2));
  EXPECT_THAT(read_all(delayed(source_of("", signal, 0), -1)).values, ElementsAre(2, 3, 4, 0));
}

}  // namespace
}  // namespace antiphase::test
