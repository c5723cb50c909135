#include "report/summary.hpp"
#include "support/closed_loop.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"
#include "support/talk.hpp"

namespace antiphase::test {
namespace {

using Cancel = WithFolder;

double snr_out(const std::vector<std::string>& settings) {
  return run_settings("cancel", settings).outcomes[0].pooled().scored.snr_out_db();
}

TEST_F(Cancel, LmsGivesThePapersSnrOverThePapersTrials) {
  const Energies scored = run_settings("cancel", {"algorithm=lms", "step=0.008", "trials=1975"})
                              .outcomes[0]
                              .pooled()
                              .scored;
  EXPECT_NEAR(scored.snr_in_db(), -10, 0.1);
  EXPECT_NEAR(scored.snr_out_db(), 11.8, 0.3);
  EXPECT_NEAR(scored.mse(), 0.0002, 0.00002);
}

TEST_F(Cancel, AnfisBeatsRlsWhereThePathIsNotLinear) {
  for (const auto& [echo, layout, least_gain] : {std::tuple{"mixed", "parallel", 14},
                                                 {"saturating", "before", 12},
                                                 {"clipping", "after", 12},
                                                 {"linear", "parallel", -7}}) {
    const std::string path = fmt::format("echo={}", echo);
    EXPECT_GT(snr_out({path, "trials=20", fmt::format("model=anfis:layout={}", layout)}) -
                  snr_out({path, "trials=20", "algorithm=rls"}),
              least_gain)
        << echo;
  }
}

TEST_F(Cancel, AnfisLearnsWithGradientsAndOfflineToo) {
  const std::vector<std::vector<std::string>> ways{{"optimizer=sgd"},
                                                   {"optimizer=adam"},
                                                   {"epochs=100", "train=0.5", "freeze=true"},
                                                   {"epochs=100", "train=0.5"}};
  const double linear = snr_out({"echo=mixed", "trials=4", "algorithm=rls"});
  for (std::vector<std::string> settings : ways) {
    settings.insert(settings.end(), {"echo=mixed", "trials=4", "model=anfis"});
    EXPECT_GT(snr_out(settings), linear + 3) << settings[0];
  }
}

TEST_F(Cancel, KalmanWithstandsDoubleTalkALongDelayAndAnyLevel) {
  Random random(91);
  const Signal far = babble(random, 64000);
  const Signal near = babble(random, 40000).slice(-24000, 64000);
  save_wav("near.wav", near, 16000);
  const auto erle = [&](Index delay, double level) {
    Random room(92);
    save_wav("mic.wav", mixed(through_room(room, far, delay), near), 16000);
    save_wav("far.wav", mixed(Signal(far.frames, 1), far, level), 16000);
    const StudyResult result = run_settings(
        "cancel", {"reference=far.wav", "mixture=mic.wav", "clean=near.wav", "taps=2048"});
    EXPECT_EQ(result.cases[0].settled().algorithm, "kalman");
    EXPECT_THAT(result.cases[0].notes,
                testing::Contains(HasSubstr(delay < 0 ? "after its echo" : "after the reference")));
    return result.outcomes[0].pooled().scored.erle_db();
  };
  const double usual = erle(300, 1);
  EXPECT_GT(usual, 12);
  for (const double level : {0.1, 10.0}) EXPECT_NEAR(erle(300, level), usual, 0.01);
  for (const Index delay : {6000, -400}) EXPECT_GT(erle(delay, 1), 12);
}

TEST_F(Cancel, KalmanServesChannelsThatDifferInLevelDelayAndSource) {
  Random random(94);
  Signal far(48000, 2), mixture(48000, 2);
  for (const Index channel : {0, 1}) {
    const Signal voice = babble(random, far.frames);
    const Signal echo = through_room(random, voice, channel == 0 ? 900 : 100);
    for (Index t = 0; t < far.frames; ++t) {
      far(t, channel) = (channel == 0 ? 0.1 : 1) * voice(t, 0);
      mixture(t, channel) = (channel == 0 ? 1 : 0.01) * echo(t, 0);
    }
  }
  const StudyResult result =
      run_settings("cancel", {"reference=" + save_wav("x.wav", far, 16000),
                              "mixture=" + save_wav("d.wav", mixture, 16000)});
  EXPECT_NEAR(result.cases[0].alignment.value().delay, 100, 1);
  for (const Index mic : {0, 1})
    EXPECT_GT(report::mic_total(result.outcomes[0], mic).reduction_db(), 10) << mic;
}

TEST_F(Cancel, KalmansTapsAreThoseOfTheReferenceAsRecorded) {
  Random random(95);
  const Signal far = random_signal(random, 32000, 1);
  save_wav("x.wav", far, 16000);
  for (const Index delay : {40, 700}) {
    const StudyResult result = run_settings(
        "cancel", {"reference=x.wav", "taps=1024",
                   "mixture=" + save_wav("d.wav", far.slice(-delay, far.frames), 16000)});
    EXPECT_NEAR(result.detail->weights(0, 0, delay), 1, 0.05);
  }
}

TEST_F(Cancel, KalmanLeavesTheMixtureAloneWhenTheReferenceIsUnrelated) {
  Random random(93);
  save_wav("mic.wav", babble(random, 48000), 16000);
  for (const Signal& far : {babble(random, 48000), Signal(48000, 1)}) {
    const StudyResult result =
        run_settings("cancel", {"reference=" + save_wav("far.wav", far, 16000), "mixture=mic.wav"});
    EXPECT_NEAR(result.outcomes[0].pooled().whole.reduction_db(), 0, 0.2);
  }
}

TEST_F(Cancel, ALeastStepAboveTheDefaultOneIsKept) {
  for (const std::string optimizer : {"optimizer=vss", "optimizer=gass"}) {
    EXPECT_NEAR(snr_out({"algorithm=lms", optimizer + ":min=0.05,max=auto", "step=0.001"}),
                snr_out({"algorithm=lms", "step=0.05"}), 1e-3);
  }
}

TEST_F(Cancel, RefusesPartsThatCannotWorkTogether) {
  const auto why = [](const char* job, const std::vector<std::string>& settings) {
    return refusal([&] { run_settings(job, settings); });
  };
  EXPECT_THAT(why("cancel", {"algorithm=rls", "l1=0.1"}), HasSubstr("plain least squares"));
  EXPECT_THAT(why("cancel", {"algorithm=kalman", "model=fir"}), HasSubstr("subband"));
  EXPECT_THAT(why("anc", {"algorithm=kalman"}), HasSubstr("too late"));
  EXPECT_THAT(why("cancel", {"algorithm=rls", "taps=100000"}), HasSubstr("memory"));
  EXPECT_THAT(why("anc", {"algorithm=kalman", "channels=1x1x1", "rate=16000",
                          "secondary-estimate=" + save_npy("one.npy", Array{{1}, {1}})}),
              HasSubstr("too late"));
  EXPECT_THAT(why("anc", {"optimizer=sgd:nesterov=true"}), HasSubstr("needs momentum"));
  EXPECT_THAT(why("cancel", {"mixture=d.wav"}), HasSubstr("--reference"));
  EXPECT_THAT(why("cancel", {"primary=p.wav"}), HasSubstr("a setting of anc"));
}

}  // namespace
}  // namespace antiphase::test
